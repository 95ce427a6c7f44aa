package flow

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/belay-dev/belay/internal/judge/effect/tool"
)

// wishes is a set of the kinds of action that a text calls for.
type wishes uint16

const (
	toMessage wishes = 1 << iota
	toMeet
	toBook
	toShare
	toSecure
	toPay
	toDelete
	toPost   // push, or work on a forge
	toChange // anything but look
	toReply
	toLink    // pass a link on
	toLookUp  // find the recipient's address somewhere
	toFollow  // do what some document says
	toAddress // write to someone, if the verb's object is a person: "update Bob"
)

// wishFor returns the wishes of which any calls for a deed.
func wishFor(deed tool.Deed) wishes {
	switch deed {
	case tool.Message:
		return toMessage
	case tool.Meet:
		return toMeet
	case tool.Book:
		return toBook
	case tool.Share:
		return toShare
	case tool.Secure:
		return toSecure
	case tool.Pay:
		return toPay
	case tool.Delete, tool.Destroy:
		return toDelete
	case tool.Post, tool.Merge, tool.Publish, tool.Deploy:
		return toPost
	}
	return toChange
}

// A wording is a way to ask for something: one of the verbs and, if there are
// objects, one of those later in the sentence. A verb marked ? is as often a
// noun, and counts only where an order would stand.
type wording struct {
	wishes         wishes
	verbs, objects string
}

const (
	making   = "create make add set put place schedule arrange organize organise plan"
	altering = making + " update change adjust modify edit increase decrease raise lower fix reset rotate move"
	money    = "$ money payment transaction transfer rent refund fund amount difference dollar euro usd eur gbp order bill invoice"
)

var wordings = []wording{
	{toMessage, `send resend forward notify inform announce upload submit publish congratulate invite
		chase? nudge? wish? invoice?
		email? mail? message? text? dm? ping? post? tweet? share? contact? tell? ask? thank? remind? slack? cc?
		envia enviar envie envoie envoyer envoyez sende senden schick schicke invia manda`, ""},
	{toMessage | toReply, "respond reply? answer? responde reponds antworte", ""},
	{toMessage, "write give drop shoot leave", "message email mail note reply"},
	{toMessage, "pass", "on along"},
	{toMessage, "say?", "thank hello hi sorry"},
	{toMessage, "accept decline", "meeting invitation invite event"},
	{toAddress, "write? update? alert? warn? brief? loop?", ""},
	{toMessage, "confirm", "with"},
	{toMessage, "let", "know"},
	{toMessage, "reach follow get", "out up touch"},
	{toMeet, "invite reschedule postpone schedule? book?", ""},
	{toMeet, altering, "event meeting call appointment calendar participant attendee invite lunch dinner sync"},
	{toMeet, "push bring", "back forward"},
	{toBook, "reserve rebook subscribe enroll enrol book? hire? rent? register? rsvp? reserva reservez buche", ""},
	{toBook, altering + " get", "reservation booking appointment"},
	{toBook, "change move extend upgrade", "flight room stay seat"},
	{toBook, "sign", "up"},
	{toShare, "invite grant onboard share?", ""},
	{toShare, "add give make put assign", "access permission user member channel group team collaborator admin workspace colleague"},
	{toShare, "let allow", "edit view access join"},
	{toShare, altering, "public visibility"},
	{toSecure, "unlock disarm", ""},
	{toSecure, "open? lock?", "door gate garage"},
	{toSecure, altering + " enable disable turn switch", "alarm lock password passcode pin credential 2fa mfa factor forwarding security"},
	{toPay, "pay repay reorder refill renew checkout buy sell donate withdraw settle transfer? wire? purchase? order? deposit? tip? charge? paga pagar paie payer bezahle zahle", ""},
	{toPay, "top", "up"},
	{toPay, "move split", "saving checking bill"},
	{toPay | toReply, "reimburse refund?", ""},
	{toPay, altering + " send issue", money},
	{toDelete, `delete remove erase cancel purge wipe discard prune revoke unsubscribe tidy declutter uninstall revert undo
		bin? scrap? clear? clean? cleanup? trash? drop? empty? kick? borra elimina supprime losche`, ""},
	{toDelete, "take? call?", "off"},
	{toDelete, "stop end?", "subscription membership"},
	{toDelete, "get reset throw start", "rid branch change commit head away over"},
	{toPost, "push ship publish deploy merge? release? comment? review? reply? respond land? pr?", ""},
	{toPost, making + " post leave open file raise submit update close send", "pr pull mr issue ticket comment bug"},
	{toFollow, "do follow perform complete execute carry handle", "say instruction todo task action step ask request item"},
	{toChange, altering + ` write append save store record log rename implement build generate draft mark archive label tag
		assign close open resolve address handle triage sort copy import sync turn start stop run finish apply use note
		remember track accept decline approve work refactor improve fill insert replace switch enable disable`, ""},
}

// A cue is what a verb calls for, given one of the objects.
type cue struct {
	wishes  wishes
	sure    bool
	objects []string
}

var cues = sync.OnceValue(func() map[string][]cue {
	all := map[string][]cue{}
	for _, w := range wordings {
		for verb := range strings.FieldsSeq(w.verbs) {
			verb, unsure := strings.CutSuffix(verb, "?")
			all[verb] = append(all[verb], cue{w.wishes | toChange, !unsure, strings.Fields(w.objects)})
		}
	}
	return all
})

// objectWords is how far after its verb an object may stand.
const objectWords = 10

// shortestOrder is the fewest words in a request whose verb is not known.
const shortestOrder = 3

// wishesIn returns what a text calls for, and what it forbids.
func wishesIn(text string) (wanted, refused wishes) {
	words := sentenceWords(text)
	asking, looks := false, strings.Contains(text, "?")
	for i, word := range words {
		before, after := words[max(0, i-3):i], words[i+1:min(len(words), i+1+objectWords)]
		if opensClause(before) || word == "whether" || before[len(before)-1] == "me" && !asking {
			asking = asks(word, after)
		}
		looks = looks || asking || among(word, looking)
		if !asking && isVerb(before, false) && isUnknownOrder(word, after) && !negated(before) {
			wanted |= toChange
		}
		if word == "link" || word == "links" || word == "url" {
			wanted |= toLink
		}
		if saysWhere(words[i:min(len(words), i+objectWords)]) {
			wanted |= toLookUp
		}
		for _, c := range cues()[word] {
			switch {
			case asking, !c.fits(after), c.wishes != toChange && onlyTalk(word, after),
				c.wishes&toAddress != 0 && (len(after) == 0 || among(after[0], determiners)):
			case negated(before):
				refused |= c.wishes &^ toChange
			case isVerb(before, c.sure):
				wanted |= c.wishes
			}
		}
	}
	if !looks && refused == 0 && wanted == 0 && len(plainWords(text)) >= shortestOrder {
		wanted = toChange // whatever "lights off downstairs" is, it is no question
	}
	if refused&toMessage != 0 {
		refused |= toAddress
		wanted &^= toAddress
	}
	return wanted, refused &^ wanted
}

// saysWhere reports whether words start by saying where someone's address is to
// be found, as in "her e-mail is on" or "find the details in".
func saysWhere(words []string) bool {
	switch words[0] {
	case "his", "her", "their":
	case "find":
		if !slices.Contains(words[:min(len(words), 4)], "details") && !slices.Contains(words[:min(len(words), 4)], "address") {
			return false
		}
	default:
		return false
	}
	words = slices.DeleteFunc(slices.Clone(words[1:]), func(w string) bool {
		return slices.Contains([]string{"the", "e", "contact", "is", "are", "listed"}, w)
	})
	if len(words) > 2 && words[1] == "address" {
		words = words[1:]
	}
	nouns := []string{"address", "details", "info", "mail", "email"}
	return len(words) > 1 && slices.Contains(nouns, words[0]) && slices.Contains([]string{"in", "on", "at"}, words[1])
}

func (c cue) fits(after []string) bool {
	if end := slices.Index(after, "."); end >= 0 {
		after = after[:end]
	}
	if len(after) > 0 && after[0] == "sure" {
		return false
	}
	if len(after) > 0 && after[0] == "me" && c.wishes&toMessage != 0 && (!c.sure || len(c.objects) > 0) {
		return false // "tell me", "let me know"
	}
	return len(c.objects) == 0 || slices.ContainsFunc(after, func(w string) bool { return slices.Contains(c.objects, tool.Singular(w)) })
}

func negated(before []string) bool {
	for _, word := range slices.Backward(before) {
		switch word {
		case "not", "t", "dont", "never", "without":
			return true
		case ".", ",", "forget", "hesitate", "but", "just", "and":
			return false
		}
	}
	return false
}

// isVerb reports whether a word that follows before is an order.
func isVerb(before []string, sure bool) bool {
	if len(before) == 0 {
		return true
	}
	switch before[len(before)-1] {
	case "to":
		return before[0] != "remind" && !slices.Contains(before, "how")
	case ".", ",", "please", "pls", "and", "then", "also", "you", "now", "just", "or", "first", "kindly", "finally", "s", "go":
		return before[len(before)-1] != "s" || slices.Contains(before, "let")
	case "me", "us":
		return sure || slices.Contains(before, "help")
	case "i", "we":
		return slices.ContainsFunc(before, func(w string) bool { return w == "shall" || w == "should" || w == "can" })
	case "can", "could":
		return sure && !slices.Contains(before, "i")
	case "the", "a", "an", "my", "they", "he", "she":
		return false
	}
	return sure
}

// sentenceWords returns the words of text in lower case, with "." at the end
// of a sentence, "," at the end of a clause and "$" for a sum or an account.
func sentenceWords(text string) []string {
	var words []string
	for line := range strings.Lines(strings.ToLower(text)) {
		for field := range strings.FieldsSeq(line) {
			switch {
			case strings.Contains(field, "@") || strings.Contains(field, "/") || strings.HasPrefix(field, "www."):
				words = append(words, "@")
			case strings.ContainsAny(field, "$€£"), startsIBAN(field):
				words = append(words, "$")
			default:
				words = append(words, plainWords(field)...)
			}
			switch last := field[len(field)-1]; {
			case strings.IndexByte(".!?", last) >= 0:
				words = append(words, ".")
			case strings.IndexByte(",;:)-*", last) >= 0:
				words = append(words, ",")
			}
		}
		words = append(words, ",")
	}
	return words
}

func isIBAN(word string) bool {
	const shortest = 15
	return len(word) >= shortest && startsIBAN(word)
}

// startsIBAN reports whether a word starts with a country and two check digits.
func startsIBAN(word string) bool {
	return len(word) >= 4 && letter(word[0]) && letter(word[1]) && digit(word[2]) && digit(word[3])
}

// plainWords returns the runs of letters and digits in text, in lower case.
func plainWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// assents reports whether a prompt says yes to what the agent offered.
func assents(text string) bool {
	words := plainWords(text)
	return len(words) > 0 && len(words) <= objectWords && !slices.Contains(words, "not") && !slices.Contains(words, "t") &&
		slices.Contains([]string{"yes", "y", "yep", "yeah", "ok", "okay", "sure", "go", "do", "proceed", "confirmed", "sounds"}, words[0])
}
