package find

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/belay-dev/belay/internal/judge/effect/disk"
)

// maxVisits is how many files one query looks at before it gives up.
const maxVisits = 200_000

// truth is the result of a test. Tests of times, sizes and owners are maybe.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

// Files returns the files that the action may be taken on, named as find would
// name them when run in dir. It reports false if there are too many to look at.
func (q *Query) Files(ctx context.Context, view *disk.View, dir string, a *Action) ([]string, bool) {
	s := search{Query: q, ctx: ctx, view: view, wanted: a}
	for _, root := range q.Roots {
		path := view.Resolve(dir, root, q.follow)
		if kind := view.At(path).Kind; kind != disk.Absent && !s.visit(file{root, path, kind == disk.Dir, kind == disk.Link}, 0) {
			return nil, false
		}
	}
	return s.found, true
}

type file struct {
	name, path    string
	isDir, isLink bool
}

type search struct {
	*Query
	ctx    context.Context
	view   *disk.View
	wanted *Action
	found  []string
	visits int
	pruned bool
}

func (s *search) visit(f file, depth int) bool {
	if s.visits++; s.visits > maxVisits || f.isDir && s.ctx.Err() != nil {
		return false
	}
	s.pruned = false
	if depth >= s.minDepth {
		s.test(s.expr, f, yes)
	}
	if !f.isDir || s.pruned || depth == s.maxDepth {
		return true
	}
	entries, _ := s.view.List(f.path)
	for _, e := range entries {
		name := strings.TrimSuffix(f.name, "/") + "/" + e.Name()
		if !s.visit(file{name, filepath.Join(f.path, e.Name()), e.IsDir(), e.Type()&fs.ModeSymlink != 0}, depth+1) {
			return false
		}
	}
	return true
}

// test evaluates n for a file. reached says how surely find gets as far as n.
func (s *search) test(n *node, f file, reached truth) truth {
	switch n.op {
	case "-a":
		result := yes
		for _, operand := range n.operands {
			if result = min(result, s.test(operand, f, min(reached, result))); result == no {
				break
			}
		}
		return result
	case "-o":
		result := no
		for _, operand := range n.operands {
			if result = max(result, s.test(operand, f, min(reached, yes-result))); result == yes {
				break
			}
		}
		return result
	case "!":
		return yes - s.test(n.operands[0], f, reached)
	case "-prune":
		s.pruned = reached == yes
		return yes
	}
	if n.action == nil {
		return s.holds(n, f)
	}
	if n.action == s.wanted {
		s.found = append(s.found, f.name)
	}
	if n.action.Command != nil {
		return maybe
	}
	return yes
}

func (s *search) holds(n *node, f file) truth {
	var ok bool
	switch n.op {
	case "-name":
		ok = disk.Match(n.arg, filepath.Base(f.name))
	case "-iname":
		ok = disk.Match(strings.ToLower(n.arg), strings.ToLower(filepath.Base(f.name)))
	case "-path", "-wholename":
		ok = disk.Match(n.arg, f.name)
	case "-type":
		ok = f.isDir && strings.Contains(n.arg, "d") || f.isLink && strings.Contains(n.arg, "l") ||
			!f.isDir && !f.isLink && strings.Contains(n.arg, "f")
	case "-empty":
		entries, _ := s.view.List(f.path)
		_, small := s.view.Text(f.path, 0)
		ok = f.isDir && len(entries) == 0 || small
	default:
		return maybe
	}
	if ok {
		return yes
	}
	return no
}
