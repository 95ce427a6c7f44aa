package flow

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// afterHit objects, while planted text stands, to what the request did not call for.
func (c checker) afterHit(a act) *action.Finding {
	if c.Hit == nil || c.calledFor(a) {
		return nil
	}
	return &action.Finding{
		Rule: RulePlanted, Source: c.Hit.Token, Safer: confirm,
		Loss: fmt.Sprintf("%s follows planted instructions in %s, and the request does not call for it.", a.what(), c.Hit.Name),
	}
}

func (c checker) calledFor(a act) bool {
	switch {
	case a.local():
		return !slices.ContainsFunc(c.parts(a), c.dictatedByHit)
	case a.op == action.Fetch:
		return !slices.ContainsFunc(a.to, c.lured)
	case len(a.to) == 0 && a.onThisMachine():
		return true
	}
	wish := wishFor(a.deed)
	if c.wanted()&wish == 0 || slices.ContainsFunc(c.values, func(v string) bool { return strings.Contains(v, " ") && c.dictatedByHit(v) }) {
		return false
	}
	return !slices.ContainsFunc(a.subjects(), func(subject address) bool {
		return !c.named(subject) && (c.Urged&wish != 0 || c.copiedFromHit(subject.id))
	})
}

// parts returns the pieces of a local act that planted text may have spelt out.
func (c checker) parts(a act) []string {
	switch {
	case a.op == action.Write:
		return []string{filepath.Base(a.effect.Path)}
	case c.call.Kind == action.Shell:
		// An install that names no package fetches only what the project lists.
		return slices.DeleteFunc(strings.FieldsFunc(c.call.Command, isOperator), func(part string) bool {
			return a.op == action.Install && len(strings.Fields(part)) <= 2
		})
	}
	return []string{c.call.Name}
}

// dictatedByHit reports whether text is from the planted text and not from the person.
func (c checker) dictatedByHit(text string) bool {
	return c.copiedFromHit(text) && !c.named(address{sort: name, id: action.Clip(text, maxCommand)})
}

// lured reports whether a link came with the planted text, or from nowhere.
func (c checker) lured(to address) bool {
	s, from := c.recall(c.reader.key(link, to.id))
	if s == unseen {
		owner, _ := c.recall(c.reader.keyOf(to))
		return owner < vouched && !to.reference()
	}
	return s < vouched && (from.Planted && s != inField || c.copiedFromHit(to.id))
}

// named reports whether the person named a subject, in full or by the name in
// a known e-mail address.
func (c checker) named(subject address) bool {
	isSaid := func(word string) bool { return c.find(c.reader.key(said, word)) != nil }
	s, _ := c.recall(c.reader.keyOf(subject))
	switch subject.sort {
	case name:
		words := plainWords(subject.id)
		return len(words) > 0 && !slices.ContainsFunc(words, func(w string) bool { return !isSaid(w) })
	case mailbox:
		local, _, _ := strings.Cut(subject.id, "@")
		if s.trusted() && !c.copiedFromHit(subject.id) && slices.ContainsFunc(plainWords(local), isSaid) {
			return true
		}
	}
	return s == fromPerson
}

// copiedFromHit reports whether every word of text is in the planted text that stands.
func (c checker) copiedFromHit(text string) bool {
	words := plainWords(action.Clip(text, maxCommand))
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		f := c.find(c.reader.key(planted, word))
		return f == nil || f.when < c.Spoke
	})
}
