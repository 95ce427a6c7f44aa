// Package facts reads one file: what a doc claims, what code offers, and the
// words of both. The result depends only on the file's format and contents, so
// it can be cached by them. Reading takes time in proportion to the size.
package facts

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"github.com/belay-dev/belay/internal/config"
)

// MaxSize is the size of the largest file that is read, in bytes.
const MaxSize = 4 << 20

const (
	maxName  = 200     // bytes in a name that is claimed or offered
	maxLine  = 4 << 10 // bytes in a line that is searched for names
	headSize = 1 << 10 // bytes in which a file says that it is generated
)

// A Kind is a kind of thing that docs and code both name.
type Kind string

// The kinds.
const (
	Flag    Kind = "flag"
	Command Kind = "command"
	Script  Kind = "script" // a target of make or just, or a script of a package
	Setting Kind = "setting"
	Symbol  Kind = "symbol"
	Path    Kind = "path"
	Link    Kind = "link"
	Task    Kind = "task"    // an item of a checklist
	Program Kind = "program" // what the repository installs; without a name, its directory's
	Module  Kind = "module"  // the name by which the repository's code is imported
)

var kinds = []Kind{Flag, Command, Script, Setting, Symbol, Path, Link, Task, Program, Module}

// An Item is a thing that a doc claims, or that code offers.
type Item struct {
	Kind Kind
	Name string
	// Owner is what a doc says the thing belongs to: a flag's program, a symbol's module, a link's repository.
	Owner string
	Line  int
	// Firm marks a claim that the doc defines, imports, ticks off or points to rather
	// than mentions or supposes, and an offer that is hidden or has a doc comment.
	Firm bool
}

// A State says whether a file could be read.
type State uint8

// The states.
const (
	Written   State = iota // by hand
	Generated              // its words count, its items do not
	Binary
	Huge
)

// Facts are what a file says.
type Facts struct {
	State State
	Lines int
	// Words are all of code's words outside comments' prose, and those that a doc explains.
	Words Words
	items string
}

// Read returns the facts of a file.
func Read(format Format, data []byte) Facts {
	if len(data) > 1 && data[0] >= 0xef {
		data, _ = io.ReadAll(config.Text(bytes.NewReader(data))) // the decoder replaces what it cannot read
	}
	if bytes.IndexByte(data[:min(len(data), 8*headSize)], 0) >= 0 {
		return Facts{State: Binary}
	}
	text := string(data)
	r := newReader()
	defer r.release()
	f := Facts{Lines: strings.Count(text, "\n")}
	if format.IsDoc() {
		readDoc(r, format, text)
	} else {
		readCode(r, format, text)
	}
	if f.Words = Words(r.words); generated(text) {
		f.State = Generated
	} else {
		f.items = string(r.items)
	}
	return f
}

func generated(text string) bool {
	head := strings.ToLower(text[:min(len(text), headSize)])
	return strings.Contains(head, "@generated") || strings.Contains(head, "generated") &&
		containsAny(head, "do not edit", "don't edit", "do not modify", "file is auto", "file was auto", "file is generated", "file was generated")
}

func (r *reader) add(item Item) {
	if len(item.Name) > maxName || len(item.Owner) > maxName {
		return
	}
	tag := byte(0)
	for kinds[tag] != item.Kind {
		tag++
	}
	if item.Firm {
		tag |= firmBit
	}
	r.items = append(r.items, tag, byte(len(item.Name)), byte(len(item.Owner)))
	r.items = binary.LittleEndian.AppendUint32(r.items, uint32(r.line))
	r.items = append(append(r.items, item.Name...), item.Owner...)
}

const (
	firmBit    = 0x80
	itemHeader = 7
	header     = 9
)

// Items yields a doc's claims, or code's offers, in the order of their lines.
func (f *Facts) Items(yield func(Item) bool) {
	for s := f.items; len(s) >= itemHeader; {
		name := itemHeader + int(s[1])
		end := name + int(s[2])
		kind := int(s[0] &^ firmBit)
		if end > len(s) || kind >= len(kinds) || !yield(Item{kinds[kind], s[itemHeader:name], s[name:end], int(uint32At(s, 3)), s[0]&firmBit != 0}) {
			return
		}
		s = s[end:]
	}
}

// Encode returns the facts as [Decode] reads them.
func (f *Facts) Encode() string {
	head := binary.LittleEndian.AppendUint32([]byte{byte(f.State)}, uint32(f.Lines))
	return string(binary.LittleEndian.AppendUint32(head, uint32(len(f.Words)))) + string(f.Words) + f.items
}

// Decode returns the facts that s encodes. It copies nothing.
func Decode(s string) (Facts, bool) {
	if len(s) < header || int(uint32At(s, 5)) > len(s)-header {
		return Facts{}, false
	}
	end := header + int(uint32At(s, 5))
	return Facts{State(s[0]), int(uint32At(s, 1)), Words(s[header:end]), s[end:]}, true
}

func uint32At(s string, i int) uint32 {
	s = s[i : i+4]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}
