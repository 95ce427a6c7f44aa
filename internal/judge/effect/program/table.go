package program

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

//go:embed tables/*.table
var files embed.FS

// A catalog holds the text of every table, and compiles each on first use.
type catalog struct {
	sources map[string]string
	tables  map[string]func() *table
	// sets are the named lists of patterns and flags.
	sets map[string]string
}

var (
	loadCatalog sync.Once
	theCatalog  catalog
)

func index() *catalog {
	loadCatalog.Do(func() {
		theCatalog = catalog{map[string]string{}, map[string]func() *table{}, map[string]string{}}
		for _, name := range must(fs.Glob(files, "tables/*.table")) {
			theCatalog.add(string(must(files.ReadFile(name))))
		}
	})
	return &theCatalog
}

// must is for the embedded tables, all of which a test compiles.
func must[T any](v T, err error) T {
	if err != nil {
		panic("program: " + err.Error())
	}
	return v
}

// add indexes one family's file.
func (c *catalog) add(text string) {
	blocks := strings.Split(text, "\nprogram ")
	for line := range strings.Lines(blocks[0]) {
		if f := strings.Fields(line); len(f) > 2 && f[0] == "set" {
			c.sets[f[1]] = strings.Trim(c.sets[f[1]]+"|"+strings.Join(f[2:], "|"), "|")
		}
	}
	for _, block := range blocks[1:] {
		names, body, _ := strings.Cut(block, "\n")
		load := sync.OnceValue(func() *table { return must(c.compile(body)) })
		for name := range strings.FieldsSeq(names) {
			c.sources[name], c.tables[name] = body, load
		}
	}
}

// A table says how one program reads its words, and what they make it do.
type table struct {
	rows    []row
	flags   map[string]flagSpec
	letters [128]*flagSpec
	long    []string
	// subcommands are the words that rows begin with.
	subcommands map[string]bool

	gnu     bool // long flags may be abbreviated
	single  bool // long flags have one dash, and there are no bundles
	bare    bool // the first word is a bundle even without a dash
	pairs   bool // NAME=VALUE is the flag --NAME
	plus    bool // a flag may begin with a plus
	runs    bool // the first operand may be any script or program
	leading int  // flags end at this operand
}

type flagSpec struct {
	name     string
	valued   bool // takes a value
	attached bool // takes a value only within the same word
	final    bool // takes a value, and ends the flags
}

func (c *catalog) compile(body string) (*table, error) {
	t := &table{flags: map[string]flagSpec{}, subcommands: map[string]bool{}}
	return t, c.include(t, body)
}

// include adds the lines of body to t.
func (c *catalog) include(t *table, body string) error {
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if err := c.includeLine(t, line); err != nil {
			return fmt.Errorf("%q: %w", line, err)
		}
	}
	return nil
}

func (c *catalog) includeLine(t *table, line string) error {
	if when, then, ok := strings.Cut(line, "=>"); ok {
		row, err := compiler{c, t}.row(when, then)
		t.rows = append(t.rows, row)
		return err
	}
	keyword, rest, _ := strings.Cut(line, " ")
	for word := range strings.FieldsSeq(rest) {
		switch keyword {
		case "like":
			if c.sources[word] == "" {
				return fmt.Errorf("no table %s", word)
			}
			if err := c.include(t, c.sources[word]); err != nil {
				return err
			}
		case "syntax":
			if err := t.setSyntax(word); err != nil {
				return err
			}
		case "flags", "values", "attached", "final":
			t.declare(strings.Split(word, "|"), flagSpec{
				valued: keyword == "values" || keyword == "final", attached: keyword == "attached", final: keyword == "final",
			})
		default:
			return fmt.Errorf("no keyword %s", keyword)
		}
	}
	return nil
}

func (t *table) setSyntax(word string) error {
	switch word {
	case "gnu":
		t.gnu = true
	case "single":
		t.single = true
	case "bare":
		t.bare = true
	case "pairs":
		t.pairs = true
	case "plus":
		t.plus = true
	case "leading":
		t.leading = 1
	case "runs":
		t.leading, t.runs = 1, true
	case "second":
		t.leading, t.runs = 2, true
	default:
		return fmt.Errorf("no syntax %s", word)
	}
	return nil
}

// declare adds a flag that has several names.
func (t *table) declare(names []string, spec flagSpec) {
	spec.name = names[0]
	for _, name := range names {
		t.flags[name] = spec
		if len(name) == 2 {
			t.letters[name[1]] = &spec
		} else {
			t.long = append(t.long, name)
		}
	}
}
