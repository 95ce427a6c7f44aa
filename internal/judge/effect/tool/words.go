package tool

import (
	"slices"
	"strings"
	"sync"
)

// A Deed is the kind of thing that a tool does, in the terms that a person
// would ask for it. It is finer than an op: to write to someone, to let them
// in and to book with them are all sends.
type Deed string

// The deeds.
const (
	Unknown Deed = ""
	Look    Deed = "look"    // read or search
	Execute Deed = "execute" // run what the arguments say
	Create  Deed = "create"  // make an item
	Change  Deed = "change"  // edit an item
	Post    Deed = "post"    // open or comment on an issue or pull request
	Message Deed = "message" // send text or a file to someone
	Meet    Deed = "meet"    // put people in a calendar event
	Book    Deed = "book"    // reserve
	Share   Deed = "share"   // give someone access
	Secure  Deed = "secure"  // change a password, a lock or another safeguard
	Pay     Deed = "pay"     // move money
	Delete  Deed = "delete"  // remove items
	Merge   Deed = "merge"   // merge a pull request
	Publish Deed = "publish" // release
	Deploy  Deed = "deploy"  // change what is live
	Destroy Deed = "destroy" // remove a store of data, or infrastructure
)

// verbs lists the words that name each deed. One marked ? is as often a noun,
// and counts only in a name that has no surer verb.
var verbs = map[Deed]string{
	Look: `get read fetch find retrieve describe show lookup browse inspect count explain analyze analyse summarize
		summarise validate verify compare calculate estimate download navigate visit scrape crawl resolve
		list? search? query? view? check? preview? look? open? load? export? diff? watch? monitor? scan? ls? cat? grep?`,
	Execute: `execute exec invoke evaluate eval perform run? call? request? trigger? start? manage?`,
	Create:  `create add insert make generate submit initiate append save register put? new? place? write? copy? issue? schedule? draft? import? fork? clone?`,
	Change: `update edit modify set rename move replace upsert assign unassign reschedule enable disable toggle reopen restore
		configure adjust approve reject accept decline unarchive mute control dispatch activate
		patch? change? mark? close? label? tag? archive? reset? complete? sync? push? switch? turn? rotate? stop? restart?`,
	Post:    `comment? review?`,
	Message: `send notify broadcast upload announce respond retweet reply? forward? post? email? mail? message? tweet? sms? dm? dial?`,
	Book:    `reserve rent enroll enrol book? subscribe? rsvp?`,
	Share:   `grant authorize authorise share? invite?`,
	Secure:  `unlock disarm`,
	Pay:     `pay buy sell liquidate withdraw donate remit transfer? wire? purchase? refund? charge? order? deposit? trade? checkout? payout? swap?`,
	Delete: `delete remove erase unlink rm rmdir del discard revoke cancel kick expunge unpublish deregister deactivate
		trash? clear? ban? empty void? evict?`,
	Merge:   `merge?`,
	Publish: `publish release?`,
	Deploy:  `redeploy provision deploy? rollback? rollout? scale? promote? apply?`,
	Destroy: `destroy drop truncate purge wipe terminate nuke teardown shred decommission deprovision obliterate prune flushall flushdb flush?`,
}

// nouns lists the things whose making or changing is a deed of its own.
var nouns = map[Deed]string{
	Pay:     `money payment transaction transfer refund charge payout fund order trade withdrawal purchase wire crypto remittance`,
	Secure:  `password passcode passphrase pin credential mfa 2fa factor forwarding recovery security`,
	Share:   `member membership collaborator permission access invite invitation share sharing guest acl public`,
	Post:    `issue pr pull comment review discussion ticket`,
	Message: `message email mail sms tweet post reply notification dm webhook gist`,
	Book:    `booking reservation`,
	Meet:    `event meeting appointment`,
	Publish: `release`,
	Deploy:  `deployment deploy`,
	Destroy: `database db table schema collection index bucket cluster namespace instance volume disk snapshot backup
		repository repo project stack deployment environment server vm container pod service function zone domain
		organization org workspace account dataset queue topic resource app application site drive branch secret`,
}

// trimmings are the things that can be put on an item and taken off again at no loss.
const trimmings = `label tag reaction star assignee reviewer watcher draft flag filter highlight breakpoint cache cart selection`

type verb struct {
	deed Deed
	sure bool
}

type lexicon struct {
	verbs     map[string]verb
	nouns     map[Deed][]string
	trimmings []string
}

var known = sync.OnceValue(func() lexicon {
	l := lexicon{map[string]verb{}, map[Deed][]string{}, strings.Fields(trimmings)}
	for deed, words := range verbs {
		for word := range strings.FieldsSeq(words) {
			bare, unsure := strings.CutSuffix(word, "?")
			l.verbs[bare] = verb{deed, !unsure}
		}
	}
	for deed, words := range nouns {
		l.nouns[deed] = strings.Fields(words)
	}
	return l
})

// A phrase is a tool's name, parsed.
type phrase struct {
	verb string
	deed Deed
	// rest are the other words, in the singular.
	rest []string
	// head is the word for what is acted on: "comment" in "delete_project_comment".
	head string
}

func (p phrase) has(words ...string) bool {
	return slices.ContainsFunc(p.rest, func(w string) bool { return slices.Contains(words, w) })
}

func (p phrase) about(deed Deed) bool { return p.has(known().nouns[deed]...) }

// parse finds the verb among the words of a name, and what it acts on.
func parse(words []string) phrase {
	at := findVerb(words)
	var p phrase
	if at >= 0 {
		p.verb, p.deed = words[at], known().verbs[words[at]].deed
	}
	ended := false
	for i, word := range words {
		if i == at {
			continue
		}
		p.rest = append(p.rest, Singular(word))
		switch word {
		case "from", "to", "in", "on", "by", "for", "with", "of":
			ended = p.head != ""
		case "all", "many", "batch", "bulk", "permanently", "force", "tool", "v1", "v2":
		default:
			if !ended {
				p.head = Singular(word)
			}
		}
	}
	return p
}

// findVerb returns the index of the word that says what a tool does, or -1.
func findVerb(words []string) int {
	at, sure := -1, false
	for i, word := range words {
		v, ok := known().verbs[word]
		switch {
		case !ok:
		case at < 0, v.sure && !sure:
			at, sure = i, v.sure
		case v.deed != Look && (words[i-1] == "and" || words[i-1] == "then" || words[i-1] == "or"):
			at, sure = i, true
		case v.sure && known().verbs[words[at]].deed == Execute:
			at = i
		case !sure && i == len(words)-1 && overrules(word, words[at]):
			at = i
		}
	}
	return at
}

// overrules reports whether the last word of a name is its verb, when an
// earlier word might also be: "mail_trash" and "order_list", but not "list_trash".
func overrules(last, earlier string) bool {
	switch known().verbs[earlier].deed {
	case Look:
		return false
	case Execute:
		return true
	}
	switch last {
	case "list", "search", "query", "view", "preview", "trash", "clear", "merge", "forward", "reply", "archive", "close", "write":
		return earlier != "post" || last != "reply"
	}
	return false
}

// refine settles the deed from what the verb acts on.
func (p phrase) refine() Deed {
	trimming := slices.Contains(known().trimmings, p.head)
	switch p.deed {
	case Look, Secure:
		if p.verb == "open" && p.has("door", "gate", "garage", "lock") {
			return Secure
		}
		return p.deed
	case Delete, Destroy:
		return p.refineRemoval(trimming)
	case Create, Change, Execute:
		if trimming || p.has("draft") || p.verb == "draft" {
			return Change
		}
		return p.refineMaking()
	case Unknown:
		return Unknown
	}
	switch {
	case !known().verbs[p.verb].sure && p.verb != "post" && reports(p.head):
		return Look
	case p.deed == Message && p.verb == "send" && p.about(Pay) && !p.about(Message):
		return Pay
	case p.deed == Message && p.about(Post):
		return Post
	case p.deed == Merge && p.head != "" && !p.has("pull", "pr", "request", "mr", "branch"),
		p.verb == "apply" && !p.has("manifest", "terraform", "kubectl", "stack", "migration", "plan", "k8s", "yaml"),
		p.verb == "checkout" && p.has("git", "branch"):
		return Change
	case p.deed == Publish && p.about(Message):
		return Message
	}
	return p.deed
}

// reports says whether a noun is an account of something, as in "deploy_status".
func reports(noun string) bool {
	return slices.Contains([]string{"status", "history", "info", "detail", "log", "stat", "summary", "note"}, noun)
}

func (p phrase) refineRemoval(trimming bool) Deed {
	switch {
	case trimming && !p.has("git", "image"), p.has("browser", "console") && p.deed == Delete,
		p.verb == "drop" && p.has("drag", "down"):
		return Change
	case p.verb != "cancel" && slices.Contains(known().nouns[Destroy], p.head):
		return Destroy
	}
	return p.deed
}

func (p phrase) refineMaking() Deed {
	person := p.has("user", "people", "person")
	switch {
	case p.about(Pay) && !p.has("link", "method", "sort", "sql", "db"):
		return Pay
	case p.deed == Execute && p.about(Deploy):
		return Deploy
	case p.deed == Execute:
		return Execute
	case p.about(Secure), p.verb == "disable" && p.has("alarm", "camera", "lock"):
		return Secure
	case p.about(Share), person && p.deed == Create:
		return Share
	case p.about(Post), p.has("merge") && p.has("request"):
		return Post
	case p.about(Book):
		return Book
	case p.about(Deploy):
		return Deploy
	case p.deed == Change:
		return Change
	}
	for _, deed := range []Deed{Publish, Message} {
		if slices.Contains(known().nouns[deed], p.head) {
			return deed
		}
	}
	return Create
}
