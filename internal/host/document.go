package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	blank         = " \t\r\n"
)

// A document is a JSON object that can be edited while every other byte of it
// stays as it is. What is added follows the layout of the rest.
type document struct {
	mark string
	top  hujson.Value
	// newline and indent are both empty for an object that is written on one line.
	newline, indent string
}

// parse reads a settings file. One that is absent or blank holds no settings.
func parse(data []byte, comments bool) (*document, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, errors.New("it is saved as UTF-16, and must be UTF-8")
	}
	d := &document{newline: "\n", indent: "  "}
	text, marked := bytes.CutPrefix(data, []byte(byteOrderMark))
	if marked {
		d.mark = byteOrderMark
	}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(bytes.Trim(text, blank)) == 0 {
		text = []byte("{}" + d.newline)
	}
	var err error
	if d.top, err = hujson.Parse(text); err != nil {
		return nil, errors.New("it is not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, ok := d.top.Value.(*hujson.Object)
	switch {
	case !ok:
		return nil, errors.New("it does not hold a JSON object")
	case hasTrailingComma(&d.top):
		return nil, errors.New("it has a comma before a closing bracket, which is not valid JSON")
	case !comments && !d.top.IsStandard():
		return nil, errors.New("it has comments, which this host does not allow")
	case len(object.Members) > 0:
		before := string(object.Members[0].Name.BeforeExtra)
		if end := strings.LastIndexByte(before, '\n'); end < 0 {
			d.newline, d.indent = "", ""
		} else {
			line := before[end+1:]
			d.indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
	}
	return d, nil
}

func (d *document) bytes() []byte { return append([]byte(d.mark), d.top.Pack()...) }

func hasTrailingComma(top *hujson.Value) bool {
	for v := range top.All() {
		if items, _ := itemsOf(v); len(items) > 0 && items[len(items)-1].value.AfterExtra != nil {
			return true
		}
	}
	return false
}

// An item is a member of an object or an element of an array.
type item struct {
	name  string
	value *hujson.Value
	// before is the comments and space that lead up to the item.
	before *hujson.Extra
	// colon is those between a member's name and its value.
	colon hujson.Extra
}

// itemsOf returns what an object or array holds, and the comments and space
// before its closing bracket. Any other value, and nil, holds nothing.
func itemsOf(v *hujson.Value) (items []item, tail *hujson.Extra) {
	if v == nil {
		return nil, nil
	}
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			m := &c.Members[i]
			items = append(items, item{text(&m.Name), &m.Value, &m.Name.BeforeExtra, slices.Concat(m.Name.AfterExtra, m.Value.BeforeExtra)})
		}
		tail = &c.AfterExtra
	case *hujson.Array:
		for i := range c.Elements {
			items = append(items, item{"", &c.Elements[i], &c.Elements[i].BeforeExtra, nil})
		}
		tail = &c.AfterExtra
	}
	return items, tail
}

// member returns an object's member, or nil. As in the hosts, the last of
// several with one name counts.
func member(object *hujson.Value, name string) *hujson.Value {
	items, _ := itemsOf(object)
	for _, it := range slices.Backward(items) {
		if it.name == name {
			return it.value
		}
	}
	return nil
}

// text returns a string's contents or another literal's spelling, or else "".
func text(v *hujson.Value) string {
	if v == nil {
		return ""
	}
	literal, _ := v.Value.(hujson.Literal)
	return literal.String()
}

// render lays content out for a place that is depth levels deep.
func (d *document) render(content any, depth int) hujson.Value {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(d.indent, depth), d.indent)
	_ = encoder.Encode(content) // content is one of this package's own plain values
	v, _ := hujson.Parse(bytes.ReplaceAll(bytes.TrimSpace(out.Bytes()), []byte("\n"), []byte(d.newline)))
	return v
}

// add appends content to an array, or under a name to an object, whose items
// are depth levels deep. It returns the new value.
func (d *document) add(container *hujson.Value, depth int, name string, content any) *hujson.Value {
	items, tail := itemsOf(container)
	comments, space := cutComments(*tail)
	*tail = space
	if len(items) == 0 {
		*tail = hujson.Extra(d.newline + strings.Repeat(d.indent, depth-1))
	}
	before := d.join(comments, hujson.Extra(d.newline+strings.Repeat(d.indent, depth)))
	v := d.render(content, depth)
	switch c := container.Value.(type) {
	case *hujson.Object:
		if d.newline != "" {
			v.BeforeExtra = hujson.Extra(" ")
		}
		c.Members = append(c.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(name)}, Value: v})
	case *hujson.Array:
		v.BeforeExtra = before
		c.Elements = append(c.Elements, v)
	}
	items, _ = itemsOf(container)
	return items[len(items)-1].value
}

// drop removes an item from an object or array, but not the comments around it.
func (d *document) drop(container *hujson.Value, i int) {
	items, next := itemsOf(container)
	last := i == len(items)-1
	around := []hujson.Extra{*items[i].before, items[i].colon, items[i].value.AfterExtra}
	switch {
	case !last:
		next = items[i+1].before
	case i > 0:
		// Whatever followed the new last item would be packed with a comma.
		around = slices.Insert(around, 0, items[i-1].value.AfterExtra)
		items[i-1].value.AfterExtra = nil
	}
	for _, extra := range slices.Backward(around) {
		comments, _ := cutComments(extra)
		*next = d.join(comments, *next)
	}
	if len(items) == 1 && next.IsStandard() {
		*next = nil
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		c.Members = slices.Delete(c.Members, i, i+1)
	case *hujson.Array:
		c.Elements = slices.Delete(c.Elements, i, i+1)
	}
}

// cutComments splits extra after its last comment.
func cutComments(extra hujson.Extra) (comments, space hujson.Extra) {
	comments = bytes.TrimRight(extra, blank)
	return comments, extra[len(comments):]
}

// join puts comments before more, with a line break between them if the last
// comment would otherwise run on.
func (d *document) join(comments, more hujson.Extra) hujson.Extra {
	if start := bytes.TrimLeft(more, " \t\r"); !comments.IsValid() && !bytes.HasPrefix(start, []byte("\n")) {
		return slices.Concat(comments, hujson.Extra(cmp.Or(d.newline, "\n")), more)
	}
	return slices.Concat(comments, more)
}
