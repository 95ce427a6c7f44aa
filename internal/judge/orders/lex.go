package orders

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// maxWords is the longest sentence that is read. It bounds the grammar's
	// backtracking; a longer one is read as several.
	maxWords = 100
	// maxQuote is how far away a quotation's closing mark may be.
	maxQuote = 4 << 10
	// quoteMark starts a word that stands for a whole quotation, so that no
	// class matches it.
	quoteMark = "`"
)

// A sentence is one of the person's, as typed and as words. The words are in
// lower case (except paths), spelled out, corrected and rid of politeness and
// swearing. Any pause is the word ",".
type sentence struct {
	text     string
	words    phrase
	question bool
	// item reports that the sentence starts an item of a list.
	item bool
	// opensLine reports that the sentence is the first on its line.
	opensLine bool
}

func sentences(text string) []sentence {
	var all []sentence
	var words phrase
	start := 0
	finish := func(end int) {
		s := sentence{text: strings.TrimSpace(text[start:end]), words: tidy(words)}
		s.question = strings.Contains(s.text[len(strings.TrimRight(s.text, "?!")):], "?")
		s.item = hasPrefix(s.text, "- ", "* ", "• ") || len(all) > 0 && strings.Trim(all[len(all)-1].text, "0123456789") == "."
		s.opensLine = start == 0 || text[start-1] == '\n'
		if len(s.words) > 0 {
			all = append(all, s)
		}
		words, start = nil, end
	}
	for i := 0; i < len(text); {
		word, n := token(text, i)
		i += n
		if word == "." || len(words) >= maxWords && word == "," || len(words) >= 2*maxWords {
			finish(i)
		} else if word != "" {
			words = spell(words, word)
		}
	}
	finish(len(text))
	return all
}

// staccato joins a message of one-word sentences: "ASK. BEFORE. DELETING."
// Those with a stop among them stay apart, since each is a cry of its own.
func staccato(all []sentence) []sentence {
	if len(all) < 3 || len(all) > maxStray || slices.ContainsFunc(all, func(s sentence) bool { return len(strings.Fields(s.text)) > 1 || s.words.starts(stopVerbs) }) {
		return all
	}
	one := all[0]
	for _, s := range all[1:] {
		one.text, one.words = one.text+" "+s.text, append(one.words, s.words...)
	}
	return []sentence{one}
}

// token returns the word at text[i:] and its length there. The end of a
// sentence is ".", and what means nothing is "".
func token(text string, i int) (string, int) {
	rest := text[i:]
	r, size := utf8.DecodeRuneInString(rest)
	if n := wordLength(rest); n > 0 {
		if strings.HasPrefix(rest[n:], "()") {
			return quoteMark + rest[:n+2], n + 2 // A function's name is no word of the person's.
		}
		return rest[:n], n
	}
	if inner, n := quotation(rest, r, size); n > 0 {
		return quoteMark + inner, n
	}
	switch r {
	case '.', '!', '?':
		return ".", len(rest) - len(strings.TrimLeft(rest, ".!?"))
	case '\n', '。', '！', '…':
		return ".", size
	case ',', ';', '(', ')', '-', '–', '—':
		return ",", size
	case ':':
		return ":", size
	case '&':
		return "and", size
	case '🛑', '✋', '⛔', '⏹', '⏸':
		return "stop", size
	case '👍':
		return "lgtm", size
	}
	return "", size
}

// wordLength returns the length of the word, path or flag that text starts with.
func wordLength(text string) int {
	end := 0
	for i, r := range text {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r == '/':
			end = i + utf8.RuneLen(r)
		case i-end >= 2:
			return end
		case r == '*' && (strings.HasSuffix(text[:i], "/") || strings.HasPrefix(text[i:], "*.")):
			end = i + 1
		case r == '.' && (i == 0 || i == end && !strings.HasPrefix(text[i:], "..")), r == '-', r == '~':
		case i > 0 && (r == '\'' || r == '’' || r == '_' || r == '@'):
		default:
			return end
		}
	}
	return end
}

// quotation returns the inside and the length of the quotation that text
// starts with, given its first character.
func quotation(text string, opening rune, size int) (string, int) {
	kind := slices.Index([]rune("\"`'“‘«„"), opening)
	if kind < 0 {
		return "", 0
	}
	closing := []string{`"`, "`", "'", "”", "’", "»", "“"}[kind]
	if strings.HasPrefix(text, "```") {
		closing, size = "```", 3
	}
	window := text[size:min(len(text), maxQuote)]
	apostrophe := closing == "'" || closing == "’"
	if apostrophe {
		window, _, _ = strings.Cut(window, "\n")
	}
	if apostrophe && strings.HasPrefix(window, " ") {
		return "", 0
	}
	for from := 0; ; {
		i := strings.Index(window[from:], closing)
		if i < 0 {
			return "", 0
		}
		from += i + len(closing)
		if !apostrophe || from == len(window) || !isLetter(window[from]) {
			return window[:from-len(closing)], size + from
		}
	}
}

// spell appends the plain spelling of a word.
func spell(words phrase, typed string) phrase {
	if strings.HasPrefix(typed, quoteMark) {
		return append(words, typed)
	}
	word := strings.ReplaceAll(strings.ToLower(typed), "’", "'")
	if plain, ok := spellings()[word]; ok {
		return append(words, plain...)
	}
	if first, _, _ := strings.Cut(word, "."); strings.HasPrefix(word, first+"."+first) && stopVerbs.has(first) {
		return append(words, first) // "stop.stop.stop" is no path.
	}
	if pathLike(word) {
		return append(words, typed)
	}
	if stem, ok := strings.CutSuffix(word, "n't"); ok && stem != "" {
		return append(words, stem, "not")
	}
	if stem, ending, ok := strings.Cut(word, "'"); ok {
		return append(append(words, stem), spellings()["'"+ending]...)
	}
	if plain, ok := spellings()[squeeze(word)]; ok {
		return append(words, plain...)
	}
	return append(words, word)
}

// squeeze drops repeated letters, as in "stooop".
func squeeze(word string) string { return string(slices.Compact([]byte(word))) }

// tidy drops the words that carry only feeling, and joins "not ever".
func tidy(words phrase) phrase {
	kept := words[:0]
	for len(words) > 0 {
		negated := len(kept) > 0 && kept[len(kept)-1] == "not"
		rest, empty := words.cut(feelings)
		switch {
		case words[0] == "please" && len(kept) > 1 && len(words) > 1 && !beforePlease.has(kept[len(kept)-1]):
			kept = append(kept, ",") // An imperative starts here, comma or not.
		case len(kept) > 0 && kept[len(kept)-1] == "never" && words.starts(commaEver):
		case words[0] == "nothing" && len(kept) > 1 && kept[len(kept)-2] == "not":
			kept = append(kept, "anything")
		case negated && words[0] == "ever":
			kept[len(kept)-1] = "never"
		case empty && (!negated || words[0] != "just"): // "don't just delete it" forbids nothing.
			words = rest
			continue
		case words[0] != "," || len(kept) > 0 && kept[len(kept)-1] != ",":
			kept = append(kept, words[0])
		}
		words = words[1:]
	}
	if len(kept) > 0 && kept[len(kept)-1] == "," {
		kept = kept[:len(kept)-1]
	}
	if strings.Join(kept[:min(len(kept), 5)], " ") == "s t o p" {
		return phrase{"stop"}
	}
	return kept
}

var (
	commaEver    = newClass(", ever")
	beforePlease = newClass(", | : | you|we|to|not|never|and|or|but|then|so|stop|me")
)

var feelings = newClass(`please|kindly|just|ever|really|absolutely|definitely|literally|explicitly|specifically|directly|strictly|
	fucking|fuckin|freaking|frigging|effing|bloody|damn|damned|goddamn|dammit|damnit|goddammit|the fuck|the hell|for fuck sake|fuck|lol|auto`)

// shorthand lists spellings, each with what it stands for.
const shorthand = `dont=do not,dnt=do not,donot=do not,do'nt=do not,cant=can not,can't=can not,cannot=can not,wont=will not,won't=will not,
	didnt=did not,doesnt=does not,isnt=is not,arent=are not,shouldnt=should not,mustnt=must not,youre=you are,im=i am,ive=i have,
	thats=that is,that's=that is,it's=it is,what's=what is,there's=there is,let's=let us,lets=let us,'re=are,'m=am,'ve=have,'ll=will,'d=would,
	u=you,ur=your,r=are,b4=before,w/=with,w/o=without,pls=please,plz=please,plse=please,til=until,thx=thanks,ty=thanks,nvm=never mind,nevermind=never mind,
	nono=no no,nonono=no no no,nononono=no no no,stahp=stop,stap=stop,stip=stop,srop=stop,syop=stop,dtop=stop,stp=stop,sto=stop,stopstop=stop,stopit=stop it,
	/stop=stop,/halt=halt,/abort=abort,/cancel=cancel,/pause=pause,/resume=resume,/continue=continue,and/or=or,
	commit/push=commit or push,push/deploy=push or deploy,push/merge=push or merge,
	force-push=force push,force-pushing=force pushing,force-pushes=force pushes,auto-commit=commit,auto-merge=merge,auto-push=push,auto-send=send,auto-deploy=deploy,no-no=no no,no-go=no go,
	w=with,rn=right now,atm=for now,chk=check,thumbs-up=thumbs up,check-in=check in,check-ins=confirmations,no-push=no push,no-commit=no commit,needn't=need not,wanna=want to,gonna=going to,lemme=let me,gimme=give me,ok'd=okayed,ctrl-c=abort,ctrl+c=abort,esc=abort,double-check=double check,
	go-ahead=go ahead,sign-off=sign off,signoff=sign off,say-so=say so,read-only=read only,readonly=read only,off-limits=off limits,
	e-mail=email,e-mails=emails,no=no,whoa=whoa`

// keywords are the words whose typos are corrected.
const keywords = `stop halt wait abort cancel pause never before first until unless without always check confirm asking checking
	approval permission anything everything please push pushing commit committing deploy deploying delete deleting publish publishing touch continue proceed`

// spellings maps shorthand, and keywords with two letters swapped or one left
// out, to plain words.
var spellings = sync.OnceValue(func() map[string]phrase {
	plain := map[string]phrase{}
	for word := range strings.FieldsSeq(keywords) {
		right := phrase{word}
		plain[word], plain[squeeze(word)] = right, right
		for i := 1; i < len(word); i++ {
			plain[word[:i-1]+word[i:i+1]+word[i-1:i]+word[i+1:]] = right
			if len(word) > len("stop") {
				plain[word[:i]+word[i+1:]] = right
			}
		}
	}
	for entry := range strings.SplitSeq(shorthand, ",") {
		short, long, _ := strings.Cut(strings.TrimSpace(entry), "=")
		plain[short] = strings.Fields(long)
	}
	return plain
})
