package push

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// maxTips is how many of the remote's branches are searched for a secret.
const maxTips = 8

// A suspect is a change with something to object to, unless an earlier version had it too.
type suspect struct {
	change
	leaks []Leak
}

// examine returns what is wrong with the changes, and is news to the remote.
func (c *checker) examine(changes []change) ([]Leak, error) {
	suspects, scanErr := c.scan(changes)
	ignored, ignoreErr := c.ignored(changes)
	leaks, err := c.introduced(append(suspects, ignored...))
	leaks = c.withoutKnown(leaks)
	// One objection to a file is enough, and its oldest commit is the one to rewrite from.
	var distinct []Leak
	place := map[[2]string]int{}
	for _, leak := range leaks {
		key := [2]string{leak.Path, leak.Tag}
		i, seen := place[key]
		switch {
		case !seen:
			place[key], distinct = len(distinct), append(distinct, leak)
		case leak.Ignored:
			distinct[i].Ignored = true
		case leak.Commit != distinct[i].Commit:
			distinct[i] = leak
		}
	}
	return distinct, errors.Join(scanErr, ignoreErr, err)
}

// scan reads every change.
func (c *checker) scan(changes []change) (suspects []suspect, err error) {
	look := func(ch change, content string) {
		if leaks := leaksIn(ch, content); len(leaks) > 0 {
			suspects = append(suspects, suspect{ch, leaks})
		}
	}
	var stored []change
	var ids []string
	for _, ch := range changes {
		if id := cmp.Or(ch.object, ch.written.Object); id != "" {
			stored, ids = append(stored, ch), append(ids, id)
		}
		if ch.object != "" {
			continue
		}
		if c.ctx.Err() != nil {
			return suspects, c.ctx.Err()
		}
		content, readErr := read(ch.written)
		if look(ch, content); err == nil {
			err = readErr
		}
	}
	if len(ids) == 0 {
		return suspects, err
	}
	batchErr := c.repo.ReadBlobStarts(c.ctx, ids, maxFile, func(i, size int, data []byte) {
		if size > maxFile && !isBinary(data) {
			err = cmp.Or(err, tooLarge(stored[i].path))
		} else if c.ctx.Err() == nil {
			look(stored[i], text(data))
		}
	})
	return suspects, errors.Join(err, batchErr, c.ctx.Err())
}

// read returns the text of a file that git does not have yet.
func read(w action.Written) (string, error) {
	info, err := os.Lstat(w.Source)
	if w.Source == "" || errors.Is(err, os.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return w.Text, nil
	}
	f, err := os.Open(w.Source)
	if err != nil {
		return w.Text, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, sniffed))
	if err == nil && !isBinary(data) {
		var rest []byte
		rest, err = io.ReadAll(io.LimitReader(f, maxFile))
		if data = append(data, rest...); len(data) > maxFile {
			err = tooLarge(w.Source)
		}
	}
	return text(data) + w.Text, err
}

const (
	// sniffed is how far git itself looks for a zero byte, to call a file binary.
	sniffed = 8000
	// zipStart begins a zip archive, and stands for its content.
	zipStart = "PK\x03\x04"
)

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

func isBinary(data []byte) bool {
	return !isUTF16(data) && bytes.IndexByte(data[:min(len(data), sniffed)], 0) >= 0
}

// text returns a file's content as it is searched. Secrets are ASCII, so UTF-16
// needs only its zero bytes dropped.
func text(data []byte) string {
	switch {
	case isUTF16(data):
		return string(bytes.ReplaceAll(data[2:], []byte{0}, nil))
	case isBinary(data) && bytes.HasPrefix(data, []byte(zipStart)):
		return zipStart
	case isBinary(data):
		return "\x00"
	}
	return string(bytes.TrimPrefix(data, []byte("\ufeff")))
}

// ignored returns the files that may be new and private, and that git is told to ignore.
func (c *checker) ignored(changes []change) (suspects []suspect, err error) {
	var input bytes.Buffer
	added := map[string]change{}
	for _, ch := range changes {
		if ch.path != "" && mayBePrivate(ch.path) && (ch.forced || ch.object != "" && len(ch.before) == 0) {
			added[ch.path] = ch
			input.WriteString("./" + ch.path + "\x00")
		}
	}
	if _, err := os.Stat(c.out.Root); len(added) == 0 || errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	out, err := c.repo.Feed(c.ctx, input.Bytes(), "-C", c.out.Root, "check-ignore", "--no-index", "-z", "--stdin")
	if foundNothing(err) {
		return nil, nil
	}
	for _, file := range names(out) {
		ch := added[strings.TrimPrefix(file, "./")]
		suspects = append(suspects, suspect{ch, []Leak{{Path: ch.path, Commit: ch.commit, Ignored: true}}})
	}
	return suspects, err
}

// introduced returns the leaks that the versions before did not have. Those that
// they had are either the remote's already, or are found where they came in.
func (c *checker) introduced(suspects []suspect) (leaks []Leak, err error) {
	var ids []string
	var owners []*suspect
	for i := range suspects {
		for _, id := range suspects[i].before {
			ids, owners = append(ids, id), append(owners, &suspects[i])
		}
	}
	if len(ids) > 0 {
		err = c.repo.ReadBlobs(c.ctx, ids, maxFile, func(i, _ int, data []byte) {
			old := text(data)
			owners[i].leaks = slices.DeleteFunc(owners[i].leaks, func(leak Leak) bool {
				return leak.value == "" && leak.Kind == "" || leak.value != "" && c.ctx.Err() == nil && strings.Contains(old, leak.value)
			})
		})
	}
	for _, s := range suspects {
		if err == nil || len(s.before) == 0 {
			leaks = append(leaks, s.leaks...)
		}
	}
	return leaks, err
}

// withoutKnown drops the secrets that the remote has in another file. If that cannot
// be found out, they stay.
func (c *checker) withoutKnown(leaks []Leak) []Leak {
	var values bytes.Buffer
	for _, leak := range leaks {
		if leak.value != "" {
			values.WriteString(leak.value + "\n")
		}
	}
	if values.Len() == 0 || len(c.had) == 0 {
		return leaks
	}
	tips, err := c.repo.Run(c.ctx, slices.Concat([]string{"rev-list", "--no-walk=sorted"}, c.had)...)
	ids := strings.Fields(string(tips))
	if err != nil || len(ids) == 0 {
		return leaks
	}
	args := []string{"grep", "--no-color", "--no-line-number", "--no-column", "-I", "-F", "-h", "-o", "-f", "-"}
	out, _ := c.repo.Feed(c.ctx, values.Bytes(), slices.Concat(args, ids[:min(len(ids), maxTips)], []string{"--"})...)
	known := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		known[strings.TrimSuffix(line, "\n")] = true
	}
	return slices.DeleteFunc(leaks, func(leak Leak) bool { return leak.value != "" && known[leak.value] })
}
