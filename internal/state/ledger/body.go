package ledger

import (
	"slices"

	"github.com/belay-dev/belay/internal/action"
)

// A Body is the four dimensions of a token.
type Body struct {
	Intent  Intent  `json:"erachter"`
	Basis   Basis   `json:"eraan"`
	Content Content `json:"erin"`
	Context Context `json:"eromheen"`
}

// Content is what happened.
type Content struct {
	// Event is a word for it within the token's type, such as "approved".
	Event string `json:"event,omitempty"`
	// Text is an excerpt of the call, result or message, or a description.
	Text string `json:"text,omitempty"`
	Tool string `json:"tool,omitempty"`
	// Digest is a keyed digest of the whole call or result, which had Size bytes.
	Digest   string           `json:"digest,omitempty"`
	Size     int              `json:"size,omitempty"`
	Effects  []action.Effect  `json:"effects,omitempty"`
	Findings []action.Finding `json:"findings,omitempty"`
	// Changes is what a call was seen to change.
	Changes *Changes `json:"changes,omitempty"`
	// Would is the answer that Belay would have given, were it not observing.
	Would action.Answer `json:"would,omitempty"`
	Trust *Change       `json:"trust,omitempty"`
	// Usage is what a request to a model took.
	Usage *action.Usage `json:"usage,omitempty"`
	// Key is a public key, and Proof the previous key's signed consent to it.
	Key   string `json:"key,omitempty"`
	Proof string `json:"proof,omitempty"`
	// Erased lists the tokens whose bodies were erased.
	Erased []Span `json:"erased,omitempty"`
}

// Changes lists the first of the Count files and refs that a call changed.
type Changes struct {
	Count int       `json:"count"`
	First []Changed `json:"first"`
}

// A Changed is a file or ref that a call made, changed or deleted.
type Changed struct {
	Name string `json:"name"`
	How  string `json:"how"`
	// Lost reports that what it held existed nowhere else.
	Lost bool `json:"lost,omitempty"`
}

// A Change is a move of an agent's score.
type Change struct {
	From action.Score `json:"from"`
	To   action.Score `json:"to"`
}

// A Span is the first and last of a run of indexes.
type Span [2]int64

// Extend adds an index, greater than all before it, to a list of spans.
func Extend(spans []Span, index int64) []Span {
	if n := len(spans); n > 0 && spans[n-1][1] == index-1 {
		spans[n-1][1] = index
		return spans
	}
	return append(spans, Span{index, index})
}

// Basis is what a token depends on.
type Basis struct {
	Tokens []string `json:"tokens,omitempty"`
	Model  string   `json:"model,omitempty"`
	// Rules is the hash of the rule set.
	Rules string `json:"rules,omitempty"`
}

// Context is who acted, and where.
type Context struct {
	// Actor is jis:HOST:NAME.
	Actor   string       `json:"actor,omitempty"`
	Session string       `json:"session,omitempty"`
	Call    string       `json:"call,omitempty"`
	Project string       `json:"project,omitempty"`
	Dir     string       `json:"dir,omitempty"`
	Mode    string       `json:"mode,omitempty"`
	Trust   action.Score `json:"trust,omitempty"`
	// Privilege is the one that let a call through or, for an ask, would have.
	// Sovereignty is then the agent's.
	Privilege   string       `json:"privilege,omitempty"`
	Sovereignty action.Score `json:"sovereignty,omitempty"`
}

// Intent is why.
type Intent struct {
	// Request is what the person last asked for.
	Request string `json:"request,omitempty"`
	// Reason is the agent's stated reason, or the person's.
	Reason string `json:"reason,omitempty"`
	// Purpose is what the agent was registered for.
	Purpose string `json:"purpose,omitempty"`
}

// Map returns the body with f applied to all the text that came from outside.
func (b Body) Map(f func(string) string) Body {
	each := func(texts ...*string) {
		for _, text := range texts {
			if *text != "" {
				*text = f(*text)
			}
		}
	}
	c, x := &b.Content, &b.Context
	each(&c.Text, &c.Tool, &b.Basis.Model, &b.Intent.Request, &b.Intent.Reason, &b.Intent.Purpose,
		&x.Actor, &x.Session, &x.Call, &x.Project, &x.Dir)
	if c.Changes != nil {
		c.Changes = &Changes{Count: c.Changes.Count, First: slices.Clone(c.Changes.First)}
		for i := range c.Changes.First {
			each(&c.Changes.First[i].Name)
		}
	}
	c.Effects, c.Findings = slices.Clone(c.Effects), slices.Clone(c.Findings)
	for i := range c.Effects {
		e := &c.Effects[i]
		each(&e.Path, &e.From, &e.Target, &e.Via, &e.What, &e.Secret)
		e.Safer = "" // a finding repeats it where it matters
	}
	for i := range c.Findings {
		each(&c.Findings[i].Loss, &c.Findings[i].Safer, &c.Findings[i].Target)
	}
	return b
}
