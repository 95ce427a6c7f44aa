package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/titanous/json5"

	"github.com/belay-dev/belay/internal/config"
)

// A node is a value of any shape in a JSON5 or YAML document. What is absent
// reads as empty.
type node struct{ value any }

// readNode reads a JSON5 file, which need not exist.
func readNode(path string) (n node, err error) {
	text, err := config.ReadText(path, maxText)
	if err == nil {
		err = json5.Unmarshal(text, &n.value)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return node{}, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	return n, nil
}

func (n node) members() map[string]any {
	members, _ := n.value.(map[string]any)
	return members
}

func (n node) at(keys ...string) node {
	for _, key := range keys {
		n = node{n.members()[key]}
	}
	return n
}

func (n node) or(other node) node {
	if n.value == nil {
		return other
	}
	return n
}

func (n node) text() string {
	switch n.value.(type) {
	case nil:
		return ""
	case []any, map[string]any: // aliases can make one vast
		return "…"
	}
	return strings.TrimSpace(fmt.Sprint(n.value))
}

// list reads a list of texts, or one text with commas.
func (n node) list() (texts []string) {
	items, ok := n.value.([]any)
	if !ok {
		for item := range strings.SplitSeq(n.text(), ",") {
			items = append(items, item)
		}
	}
	for _, item := range items {
		if text := (node{item}).text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (n node) truthy() bool {
	if _, ok := n.value.(string); ok {
		return n.text() != ""
	}
	return n.value != nil && n.value != false && n.value != 0.0
}
