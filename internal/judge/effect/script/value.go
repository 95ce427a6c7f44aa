package script

import (
	"strconv"
	"strings"
)

// A value is what is known of an expression. The zero value is unknown.
type value struct {
	// name is one of the types below, or the dotted name of something that the
	// script did not define, such as "os.path".
	name string
	// text is a string's text, or the path or address of anything else. It may hold marks.
	text string
	// id tells one unknown variable from another.
	id int32
	*detail
}

// Types of value.
const (
	typeNone         = "#none"
	typeString       = "#string"
	typePath         = "#path"
	typeFile         = "#file"
	typeList         = "#list"
	typeFunction     = "#function"
	typeEnv          = "#env"
	typeOptions      = "#options" // the parsed command line
	typeOtherCommand = "#other"   // the parser of a subcommand that is not given
	typeRemote       = "#remote"  // a socket, a request or a response
	typeDatabase     = "#database"
	typeClient       = "#client"  // an HTTP client, whose text is its base address
	typeTable        = "#table"   // a map or a set
	typeService      = "#service" // an ORM's or a cloud's client, or a query made with one
)

// A detail is what few values have. It never changes once made.
type detail struct {
	items   []item
	closure *closure
	origin  origin
}

// An item is an argument, or an element of a list or a dictionary.
type item struct {
	key string
	value
}

// An origin says where data came from.
type origin struct {
	outside string // fromDownload, fromDecoding or fromInput
	file    string
	// listed reports that it is each item in turn of something downloaded.
	listed bool
}

const (
	fromDownload = "a download"
	fromDecoding = "decoded text"
	fromInput    = "standard input"
)

// Marks stand in a text for what is not literal. The source is cleared of them first.
const (
	markOpen   = "\x01" // then a variable's name, or ? and an id, then markClose
	markClose  = "\x02"
	markTemp   = "\x03" // a fresh temporary path
	markStart  = "\x04" // the directory that the script starts in
	markStar   = "\x05" // a glob's *
	markOne    = "\x06" // a glob's ?
	markHidden = "\x07" // every name that starts with a dot
	markOr     = "\x08" // between the texts that a value may have

	hole     = markOpen + "?" + markClose
	deep     = markStar + markStar
	anyEntry = markStar + markOr + markHidden
)

func isMark(c byte) bool { return c >= markOpen[0] && c <= markOr[0] }

func firstMark(s string) int {
	for i := range len(s) {
		if isMark(s[i]) {
			return i
		}
	}
	return -1
}

func withoutMarks(source string) string {
	for mark := markOpen[0]; isMark(mark); mark++ {
		source = strings.ReplaceAll(source, string(rune(mark)), "\ufffd")
	}
	return source
}

func variable(name string) string { return markOpen + name + markClose }

func str(text string) value { return value{name: typeString, text: text} }

func list(values ...value) value {
	items := make([]item, len(values))
	for i, v := range values {
		items[i].value = v
	}
	return listOf(items)
}

func listOf(items []item) value {
	if len(items) > maxChoices {
		items = append(items[:maxChoices-1:maxChoices-1], item{})
	}
	d := &detail{items: items}
	for _, it := range items {
		d.origin = d.origin.and(it.from())
	}
	return value{name: typeList, detail: d}
}

func (v value) list() []item {
	if v.detail == nil {
		return nil
	}
	return v.items
}

func (v value) from() origin {
	if v.detail == nil {
		return origin{}
	}
	return v.origin
}

func (o origin) and(other origin) origin {
	if o.outside == "" {
		o.outside = other.outside
	}
	if o.file == "" {
		o.file = other.file
	}
	o.listed = o.listed || other.listed
	return o
}

// carrying returns v marked as holding data of that origin too.
func (v value) carrying(o origin) value {
	if o == (origin{}) {
		return v
	}
	d := detail{}
	if v.detail != nil {
		d = *v.detail
	}
	d.origin = d.origin.and(o)
	v.detail = &d
	return v
}

// textual reports whether v's text is what v stands for in a path or a command.
func (v value) textual() bool {
	return v.name == typeString || v.name == typePath || v.name == typeFile
}

// external reports whether v is only a name that the script did not define.
func (v value) external() bool { return v.name != "" && v.name[0] != '#' }

// literal returns v's text, if all of it is known.
func (v value) literal() (string, bool) {
	return v.text, v.name == typeString && firstMark(v.text) < 0
}

// String returns v's text, with marks for what is not known.
func (v value) String() string {
	switch {
	case v.textual():
		return v.text
	case v.id != 0:
		return variable("?" + strconv.Itoa(int(v.id)))
	}
	return hole
}

// values returns a dictionary's values as a list.
func values(v value) value {
	items := append([]item(nil), v.list()...)
	for i := range items {
		items[i].key = ""
	}
	return listOf(items)
}

// element returns what a loop over v sees: a list's items or a dictionary's keys.
// Anything but a list stands for itself.
func (v value) element() value {
	if v.name != typeList {
		return v
	}
	all := value{name: typeNone}
	for _, it := range v.items {
		if it.key != "" {
			it.value = str(it.key).carrying(v.origin)
		}
		all = either(all, it.value)
	}
	return all
}

// each is element, for the variable of a loop.
func (v value) each() value {
	return v.element().carrying(origin{listed: v.from().outside == fromDownload})
}

// either returns a value that may be a or b.
func either(a, b value) value {
	switch {
	case a.name == typeNone, a == b:
		return b
	case b.name == typeNone:
		return a
	case a.name == typeList && b.name == typeList:
		return eitherList(a, b)
	case !a.textual() && !b.textual() && b.name == "":
		return value{}.carrying(a.from().and(b.from()))
	case !a.textual() && !b.textual():
		return b.carrying(a.from())
	}
	v := value{name: a.name, text: a.String()}.carrying(a.from().and(b.from()))
	if !a.textual() {
		v.name = b.name
	}
	if other := b.String(); v.text != other && !strings.HasSuffix(v.text, markOr+other) && !strings.HasPrefix(other, v.text+markOr) {
		v.text = bounded(v.text + markOr + other)
	} else if len(other) > len(v.text) {
		v.text = other
	}
	return v
}

// eitherList joins two lists place by place, so that a command stays a command.
// Lists inside them are given up, which bounds the cost.
func eitherList(a, b value) value {
	if len(a.items) < len(b.items) {
		a, b = b, a
	}
	items := append([]item(nil), a.items...)
	for i, it := range b.items {
		if it.name == typeList && it.value != items[i].value || it.key != items[i].key {
			items[i].value = value{}
		} else {
			items[i].value = either(items[i].value, it.value)
		}
	}
	return listOf(items)
}
