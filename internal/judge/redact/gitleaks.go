package redact

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// A rule is one of gitleaks' formats. Its expression is compiled when one of its
// keywords is first met, and is tried only there.
type rule struct {
	ID, Regex, Path string
	Entropy         float64
	Keywords        []string
	Allowlists      []struct{ Regexes []string }

	// named reports that the format is known only by its issuer's name before it.
	named   bool
	compile sync.Once
	pattern *regexp.Regexp
	allowed []*regexp.Regexp
}

// Parts that gitleaks builds many of its expressions from.
const (
	anyNameStart = `[\w.-]{0,50}?`
	tokenEnd     = `(?:[\x60'"\s;]|\\[nr]|$)`
)

// Limits, in bytes.
const (
	minRuleRun = 14  // the shortest run of bytes in which a format is looked for
	maxName    = 48  // from an issuer's name to its token
	maxLead    = 40  // from the start of a token to a keyword inside it
	maxWindow  = 512 // what an expression reads; a longer token goes on to the end of its word
)

// minCapitals is how many capitals a token without digits has at least.
const minCapitals = 4

// superseded are the rules whose secrets this package finds with fewer false
// alarms, and also when they are cut short.
var superseded = []string{"generic-api-key", "curl-auth-header", "curl-auth-user", "jwt", "private-key", "sidekiq-sensitive-url"}

// used reports whether the rule finds a secret in text that has no file name.
func (r *rule) used() bool {
	public := slices.ContainsFunc([]string{"-client-id", "-access-id", "-pub-", "-public-"}, func(part string) bool { return strings.Contains(r.ID, part) })
	return r.Path == "" && !public && !slices.Contains(superseded, r.ID)
}

var gitleaksRules = sync.OnceValue(func() []*rule {
	var file struct{ Rules []*rule }
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &file); err != nil {
		panic(err) // the text is part of the program
	}
	for _, r := range file.Rules {
		r.named = strings.Contains(r.Regex, anyNameStart)
		if r.ID == "airtable-personnal-access-token" {
			r.Keywords = []string{"pat"} // its own keyword is no part of the token
		}
	}
	return slices.DeleteFunc(file.Rules, func(r *rule) bool { return !r.used() })
})

type keyword struct {
	text string
	rule *rule
}

// keywords indexes the rules by the first two bytes of their keywords.
var keywords = sync.OnceValue(func() *[1 << 10][]keyword {
	var index [1 << 10][]keyword
	for _, r := range gitleaksRules() {
		for _, text := range r.Keywords {
			slot := &index[pair(text, 0)]
			*slot = append(*slot, keyword{text, r})
		}
	}
	return &index
})

// pair hashes the two bytes at i, whatever their letter case.
func pair(s string, i int) int { return int(s[i]&31)<<5 | int(s[i+1]&31) }

// gitleaks finds the formats in gitleaks' rules. Keywords are looked for only in
// and just before a long run of bytes that is not plain words.
func gitleaks(s string, found []Span) []Span {
	i := 0
	for start, end := range (base64 | dot | tilde).runs(s, minRuleRun) {
		if run := s[start:end]; !digit.any(run) && (!lower.any(run) || upper.count(run) < minCapitals) {
			continue
		}
		index := keywords()
		for i = max(i, start-maxName); i+1 < end; i++ {
			for _, k := range index[pair(s, i)] {
				if len(s)-i < len(k.text) || !strings.EqualFold(s[i:i+len(k.text)], k.text) {
					continue
				}
				span := k.find(s, i)
				if span.Kind != "" {
					found = append(found, span)
				}
				if span.Kind != "" || span.End-i > maxRecheck {
					i = span.End - 1
					break
				}
			}
		}
	}
	return found
}

// find tries the rule on the token that has this keyword at i.
func (k keyword) find(s string, i int) Span {
	if k.rule.named {
		if !namesSecret(s[i:(word|dot).after(s[:min(len(s), i+maxName)], i)]) {
			return Span{}
		}
		return k.rule.match(s, i)
	}
	// Without a separator in it, a keyword also turns up inside hashes and base64.
	glue := letter
	if alnum.all(k.text) {
		glue = base64
	}
	if before := at(s, i-1); !glue.has(before) || before == '=' || escaped(s, i-1) {
		if span := k.rule.match(s, i); span.End > 0 {
			if glue == base64 && (at(s, span.End) == '+' || at(s, span.End) == '/') {
				span.Kind = ""
			}
			return span
		}
	}
	if !k.inside() {
		return Span{}
	}
	lead := max(0, i-maxLead)
	start := lead + (word|dot|tilde).before(s[lead:], i-lead)
	if escaped(s, start) {
		start++
	}
	return k.rule.match(s, start)
}

// inside reports whether the keyword lies in the middle or at the end of its tokens.
func (k keyword) inside() bool {
	return slices.Contains([]string{"q~", "atlasv1", "_mmk", "t3blbkfj", "webhook.office.com"}, k.text)
}

// namesSecret reports whether a name that starts with an issuer's is that of a
// secret. Gitleaks takes any, which masks a commit or a channel's id.
func namesSecret(name string) bool {
	rest, last := lastWord(name)
	return hintOf(name) != noHint || oneOf(last, "key", "login", "com") && !mentions(rest, "pub", "project", "issue", "cache")
}

// match tries the rule at i. It returns a span without a kind for a sample.
func (r *rule) match(s string, i int) Span {
	r.compile.Do(r.prepare)
	groups := r.pattern.FindStringSubmatchIndex(s[i:min(len(s), i+maxWindow)])
	if groups == nil {
		return Span{}
	}
	// The secret is the first group that reaches to the end, bar a delimiter.
	start, end := groups[0], groups[1]
	for g := 2; g < len(groups); g += 2 {
		if groups[g] >= 0 && groups[g+1] >= end-1 {
			start, end = groups[g], groups[g+1]
			break
		}
	}
	for end > start && !(base64 | tilde).has(s[i+end-1]) {
		end--
	}
	span := Span{Start: i + start, End: word.after(s, i+end)}
	if span.End-i >= maxWindow || !r.named && at(s, span.End) == '=' {
		span.End = base64.after(s, span.End)
	}
	if r.accepts(s[span.Start:span.End]) {
		span.Kind = r.ID
	}
	return span
}

// prepare compiles the rule to match where its text starts. Gitleaks ends a token
// only at a blank or a quote, but in a sentence or a link any punctuation does.
func (r *rule) prepare() {
	const wordEnd = `(?:\W|$)`
	adapt := strings.NewReplacer(anyNameStart, "", tokenEnd, wordEnd, `(?:$|[\\'"\x60\s<),])`, wordEnd, "https://", "", "(?:https?://)?", "")
	r.pattern = regexp.MustCompile("^(?:" + adapt.Replace(r.Regex) + ")")
	for _, list := range r.Allowlists {
		for _, expression := range list.Regexes {
			r.allowed = append(r.allowed, regexp.MustCompile(expression))
		}
	}
}

func (r *rule) accepts(secret string) bool {
	// A short prefix also starts names in code.
	const longPrefix = 5
	vague := r.named || slices.ContainsFunc(r.Keywords, func(k string) bool { return len(k) < longPrefix })
	if vague && identifier(secret) && 2*inWords(secret) > len(secret) {
		return false
	}
	// Real tokens too fall below a rule's entropy by chance, so it decides only what is in doubt.
	least := max(r.Entropy, minEntropy)
	if !r.named && len(r.Keywords[0]) >= len("ghp_") && random(secret) {
		least = minEntropy
	}
	return entropy(secret) > least && !sample(secret) &&
		!slices.ContainsFunc(r.allowed, func(allowed *regexp.Regexp) bool { return allowed.MatchString(secret) })
}

// minEntropy is what a secret must exceed under a rule that sets no more.
const minEntropy = 2

// entropy returns the Shannon entropy of s, in bits a byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if n > 0 {
			share := float64(n) / float64(len(s))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
