package debt

import (
	"maps"
	"slices"
	"testing"
)

func TestEvidence(t *testing.T) {
	const (
		bucket = "package bucket\n\nfunc NewBucket() {}\n"
		keys   = "package main\n\nvar keys = []string{\"max_size\", \"min_size\"}\n"
	)
	guide := files{"bucket/bucket.go": bucket, "docs/a.md": "Call `NewBucket` first."}
	config := func(others string) files {
		return files{"keys.go": keys + "var k = \"max_age\"\nvar MaxAge int\n", "docs/a.md": fenced("yaml", "max_age: 1\n"+others)}
	}
	renamed := files{"keys.go": keys + "var k = \"ttl\"\nvar MaxAge int\n"}
	for name, test := range map[string]struct {
		commits []files
		want    string
	}{
		"a package is removed":             {[]files{guide, {"bucket/bucket.go": gone}}, "name:NewBucket"},
		"a package becomes a dependency":   {[]files{guide, {"bucket/bucket.go": gone, "go.mod": "module example.com/tool\nrequire example.com/blobs v1.0.0\n"}}, ""},
		"the doc is edited after the loss": {[]files{guide, {"bucket/bucket.go": gone}, {"docs/a.md": "Do call `NewBucket`."}}, "name:NewBucket"},
		"the doc is moved after the loss":  {[]files{guide, {"bucket/bucket.go": gone}, {"docs/a.md": gone, "docs/b.md": guide["docs/a.md"]}}, "name:NewBucket"},
		"the doc gains a name already lost": {
			[]files{{"bucket/bucket.go": bucket, "docs/a.md": "Hello."}, {"bucket/bucket.go": gone}, {"docs/a.md": guide["docs/a.md"]}}, "",
		},
		"one flag never existed":      {[]files{{"docs/a.md": "Run `tool --fast`."}}, "flag:--fast"},
		"flags come from elsewhere":   {[]files{{"docs/a.md": "Run `tool --fast --zap-level 1`."}}, ""},
		"a key among our own is lost": {[]files{config("max_size: 1\nmin_size: 1"), renamed}, "name:max_age"},
		"a key among others' is lost": {[]files{config("their_size: 1"), renamed}, ""},
		"a macro joins the name": {
			[]files{{"rpc.rs": "f(\"admin_addPeer\")", "docs/a.md": "## `admin_addPeer`"}, {"rpc.rs": "f(\"admin\")\ng(\"addPeer\")"}}, "",
		},
		"a command under a command is lost": {
			[]files{{"sub.go": "package main\nvar c = Command{\nUse: \"tags\",\n}", "docs/a.md": "Run `tool sync tags`.", "a_test.go": `"tags"`}, {"sub.go": gone}}, "command:tags",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := tool()
			maps.Copy(project, test.commits[0])
			r := newRepo(t, project)
			for _, changes := range test.commits[1:] {
				r.commit(changes)
			}
			var want []string
			if test.want != "" {
				want = []string{"absent:" + test.want}
			}
			if got := ids(r.measure().Of(Absent)); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
