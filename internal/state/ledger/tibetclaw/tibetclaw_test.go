package tibetclaw

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
)

func load(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestChainsFromTibetClaw(t *testing.T) {
	chain := load(t, testenv.Shared(t, "fixtures/tibetclaw/chain.json"))
	want := strings.Count(chain, `"token_hash"`)
	for name, text := range map[string]string{
		"as exported": chain,
		"BOM, CRLF":   "\ufeff" + strings.ReplaceAll(chain, "\n", "\r\n") + "\r\n\r\n",
		"unescaped":   strings.ReplaceAll(chain, `\u2014`, "—"),
	} {
		if count, err := Verify(strings.NewReader(text)); count != want || err != nil {
			t.Errorf("%s: got %d, %v; want %d", name, count, err, want)
		}
	}
	count, err := Verify(strings.NewReader(load(t, testenv.Shared(t, "fixtures/tibetclaw/chain-tampered.json"))))
	if broken, ok := errors.AsType[*BrokenError](err); !ok || count != 1 || broken.Index != 1 || broken.Fault != Edited {
		t.Errorf("tampered: got %d, %v", count, err)
	}
}

func TestValuesHashedByPython(t *testing.T) {
	if count, err := Verify(strings.NewReader(load(t, "testdata/awkward.json"))); count != 40 || err != nil {
		t.Errorf("got %d, %v", count, err)
	}
}

func TestFirstFaultIsNamed(t *testing.T) {
	tokens := strings.Split(strings.Trim(load(t, "testdata/awkward.json"), "[]\n"), ",\n")
	replace := func(i int, from, to string) []string {
		return slices.Replace(slices.Clone(tokens), i, i+1, strings.Replace(tokens[i], from, to, 1))
	}
	for name, test := range map[string]struct {
		tokens []string
		want   BrokenError
	}{
		"content":       {replace(3, `"erin": {`, `"erin": {"x": 1, `), BrokenError{3, "id-3", Edited}},
		"time":          {replace(0, `"timestamp": 17`, `"timestamp": 18`), BrokenError{0, "id-0", Edited}},
		"hash":          {replace(39, `"token_hash": "`, `"token_hash": "0`), BrokenError{39, "id-39", Edited}},
		"index":         {replace(5, `"chain_index": 5`, `"chain_index": [5]`), BrokenError{5, "id-5", Edited}},
		"parent":        {replace(5, `"id-4"`, `"id-2"`), BrokenError{5, "id-5", Edited}},
		"missing field": {replace(5, `"eraan"`, `"other"`), BrokenError{5, "id-5", Edited}},
		"not a token":   {replace(5, tokens[5], `7`), BrokenError{5, "", Edited}},
		"first dropped": {tokens[1:], BrokenError{0, "id-0", Dropped}},
		"one dropped":   {slices.Concat(tokens[:7], tokens[8:]), BrokenError{7, "id-7", Dropped}},
		"two dropped":   {slices.Concat(tokens[:7], tokens[9:]), BrokenError{7, "", Dropped}},
		"swapped":       {slices.Concat(tokens[:7], tokens[8:9], tokens[7:8], tokens[9:]), BrokenError{7, "id-7", Reordered}},
		"repeated":      {slices.Concat(tokens, tokens[39:]), BrokenError{40, "id-39", Reordered}},
	} {
		count, err := Verify(strings.NewReader("[" + strings.Join(test.tokens, ",") + "]"))
		if broken, ok := errors.AsType[*BrokenError](err); !ok || *broken != test.want || count != test.want.Index {
			t.Errorf("%s: got %d, %v; want %v", name, count, err, &test.want)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "ends too soon",
		"[\n{\"a\": \"b":                "line 2: the file ends too soon",
		"{}":                            "not a list",
		"[1, 2]":                        "token_hash",
		"[] []":                         "text follows",
		"[1,]":                          "expected a value",
		"[01]":                          "expected a comma",
		`[{"a": 1, "\u0061": 2}]`:       "repeated",
		`["\x"]`:                        "unknown escape",
		"[\"\xe9\"]":                    "not UTF-8",
		"\xff\xfe[\x00]\x00":            "UTF-16",
		strings.Repeat("[", 5000):       "nested",
		strings.Repeat("9", 5000) + " ": "digits",
	} {
		if _, err := Verify(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzVerify(f *testing.F) {
	for token := range strings.SplitSeq(load(f, "testdata/awkward.json"), ",\n") {
		f.Add([]byte("[" + strings.Trim(token, "[]\n") + "]"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, failure := Verify(bytes.NewReader(data))
		v, err := loads(bytes.TrimPrefix(data, []byte("\ufeff")))
		if err != nil {
			if failure == nil {
				t.Fatalf("verified, although %v", err)
			}
			return
		}
		written := dumps(nil, v)
		if again, err := loads(written); err != nil || !bytes.Equal(dumps(nil, again), written) {
			t.Fatalf("%s does not read back: %v", written, err)
		}
	})
}
