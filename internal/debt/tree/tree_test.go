package tree

import (
	"strings"
	"testing"
)

func FuzzCacheAndLog(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add(id, id+" 1 \nfirst\x00\n:100644 100644 "+id+" "+id+" M\x00a.go\x00")
	f.Fuzz(func(t *testing.T, key, record string) {
		commit, _ := parseCommit(record)
		Rewind(nil, []Commit{commit})
		(&cache{records: map[string]string{}}).load([]byte(record))

		key = key[:min(len(key), 65)]
		written, read := cache{path: "x", records: map[string]string{}}, cache{records: map[string]string{}}
		written.put(key, record)
		if !read.load(written.fresh) || read.records[key] != record {
			t.Errorf("the record came back as %q", read.records[key])
		}
		if read.load(written.fresh[:len(written.fresh)-1]) {
			t.Error("a cut record was accepted")
		}
	})
}
