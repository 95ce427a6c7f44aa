package debt

import (
	"path"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/debt/facts"
	"github.com/belay-dev/belay/internal/debt/tree"
)

// A survey is the index of one state of a repository.
type survey struct {
	commits []tree.Commit
	past    past
	// scope is the prefix of the paths that are reported on.
	scope string
	date  time.Time

	files, docs, code []*tree.File
	paths             *paths
	claims            []claim
	// offers are the product's flags, commands and settings, and its symbols without a doc comment.
	offers []offer
	// ignores are the patterns of the files that git leaves out.
	ignores []offer
	// offered has the first file that offers each thing, and under word 0 anything of a kind.
	offered map[key]*tree.File
	// names are the names of the project's programs and modules.
	names map[facts.Word]bool
	// now has a file of today for each word of a claim, and then the newest old version.
	now  *sightings[*tree.File]
	then *sightings[*version]
	// dropped has the newest old version that offers each thing.
	dropped map[key]*version
	// versions is the past by path.
	versions map[string][]*version
}

// A key names a thing however it is spelled.
type key struct {
	kind facts.Kind
	word facts.Word
}

func keyOf(kind facts.Kind, name string) key { return key{kind, facts.Hash(name)} }

// An offer is an item of a file of code.
type offer struct {
	facts.Item
	file *tree.File
}

func newSurvey(files []*tree.File, commits []tree.Commit, past past, scope string, date time.Time) *survey {
	year, month, day := date.Date()
	s := &survey{
		files: files, commits: commits, past: past, scope: scope, date: time.Date(year, month, day, 0, 0, 0, 0, time.UTC),
		paths: newPaths(files, commits), offered: map[key]*tree.File{}, dropped: map[key]*version{}, names: map[facts.Word]bool{}, versions: map[string][]*version{},
	}
	for _, f := range files {
		switch {
		case f.Format == facts.Unread || f.State > facts.Generated:
		case !f.Format.IsDoc():
			s.code = append(s.code, f)
			s.addOffers(f)
		case f.Role == facts.Record:
			s.docs = append(s.docs, f)
		default:
			s.docs = append(s.docs, f)
			s.addClaims(f)
		}
	}
	s.search()
	return s
}

// addClaims takes a doc's claims. Only English can be seen to disown a name, so a translation's bare names are left out.
func (s *survey) addClaims(doc *tree.File) {
	translated := facts.IsTranslation(doc.Path)
	for item := range doc.Items {
		if !translated || item.Owner != "" && item.Kind != facts.Setting || item.Kind == facts.Link || item.Kind == facts.Path {
			s.claims = append(s.claims, claim{Item: item, doc: doc})
		}
	}
}

func (s *survey) addOffers(f *tree.File) {
	if _, name, ok := strings.Cut(f.Path, "src/bin/"); ok && f.Format == facts.Rust {
		program := keyOf(facts.Program, strings.TrimSuffix(strings.TrimSuffix(name, ".rs"), "/main"))
		s.offered[program], s.names[program.word] = f, true
	}
	for item := range f.Items {
		if item.Kind == facts.Program && item.Name == "" {
			item.Name = s.programIn(f)
		}
		switch {
		case item.Kind == facts.Path:
			s.ignores = append(s.ignores, offer{item, f})
			continue
		case item.Name == "", f.Role != facts.Product && item.Kind != facts.Script:
			continue
		case item.Kind == facts.Program, item.Kind == facts.Module:
			s.addName(item, f)
		case item.Kind != facts.Script && !item.Firm:
			s.offers = append(s.offers, offer{item, f})
		}
		if item.Kind != facts.Symbol {
			s.offer(keyOf(item.Kind, item.Name), f)
			s.offer(key{kind: item.Kind}, f)
		}
	}
}

func (s *survey) offer(k key, f *tree.File) {
	if s.offered[k] == nil {
		s.offered[k] = f
	}
}

// addName records a name of the project. A crate with a main.rs is a program of that name.
func (s *survey) addName(item facts.Item, f *tree.File) {
	s.names[facts.Hash(item.Name)] = true
	if dir, name := path.Split(f.Path); name == "Cargo.toml" && s.paths.has(dir+"src/main.rs") {
		s.offer(keyOf(facts.Program, item.Name), f)
	}
}

// programIn returns the name of the Go program that a file starts.
func (s *survey) programIn(main *tree.File) string {
	if dir := path.Dir(main.Path); dir != "." {
		return path.Base(dir)
	}
	if f := tree.Find(s.files, "go.mod"); f != nil {
		for module := range f.Items {
			return module.Name
		}
	}
	return ""
}

// search finds the words of the claims in the code of today and of the past.
func (s *survey) search() {
	s.now, s.then = newSightings[*tree.File](), newSightings[*version]()
	for i := range s.claims {
		for _, name := range s.claims[i].spellings() {
			s.now.want(facts.Hash(name))
			s.now.want(facts.Spelling(name))
			s.now.want(facts.Literal(name))
			s.now.want(facts.Declared(name))
		}
	}
	for i := range s.claims {
		if c := &s.claims[i]; c.Kind == facts.Flag || c.Kind == facts.Command {
			for _, name := range fields(c.Name) {
				s.now.want(facts.Declared(name))
			}
		} else if _, tail, ok := strings.Cut(c.Name, "_"); ok {
			s.now.want(facts.Literal(tail))
		}
	}
	for _, name := range append([]string{argparse}, binders...) {
		s.now.want(facts.Hash(name))
	}
	for _, product := range []bool{true, false} {
		for _, f := range s.code {
			if defines(f) == product {
				s.now.look(f.Words, f)
			}
		}
	}
	for word, f := range s.now.found {
		if f == nil {
			s.then.want(word)
		}
	}
	for i := range s.past {
		v := &s.past[i]
		s.versions[v.Path] = append(s.versions[v.Path], v)
		s.then.look(v.Words, v)
		for item := range v.Items {
			if item.Kind == facts.Symbol {
				continue
			}
			if k := keyOf(item.Kind, item.Name); s.dropped[k] == nil {
				s.dropped[k] = v
			}
		}
	}
}

func (s *survey) covers(file string) bool { return strings.HasPrefix(file, s.scope) }

// days returns the age of a commit at the survey's date. What is not committed is new.
func (s *survey) days(since *tree.Commit) int {
	if since == nil || since.ID == "" {
		return 0
	}
	return max(0, int(s.date.Sub(since.Time.Truncate(day))/day))
}

const day = 24 * time.Hour

// Sightings say where each of some words was first seen.
type sightings[T comparable] struct {
	found map[facts.Word]T
	// sought has a bit for each word not yet seen, so that most words need no look-up.
	sought [1 << 14]uint64
	shared map[facts.Word]int
}

func newSightings[T comparable]() *sightings[T] {
	return &sightings[T]{found: map[facts.Word]T{}, shared: map[facts.Word]int{}}
}

func bit(w facts.Word) facts.Word { return w >> 12 }

func (s *sightings[T]) want(w facts.Word) {
	if _, ok := s.found[w]; !ok {
		var unseen T
		s.found[w] = unseen
		s.shared[bit(w)]++
		s.sought[bit(w)/64] |= 1 << (bit(w) % 64)
	}
}

func (s *sightings[T]) look(words facts.Words, in T) {
	var unseen T
	for i := range words.Len() {
		w := words.At(i)
		if s.sought[bit(w)/64]&(1<<(bit(w)%64)) == 0 {
			continue
		}
		if where, wanted := s.found[w]; wanted && where == unseen {
			s.found[w] = in
			if s.shared[bit(w)]--; s.shared[bit(w)] == 0 {
				s.sought[bit(w)/64] &^= 1 << (bit(w) % 64)
			}
		}
	}
}
