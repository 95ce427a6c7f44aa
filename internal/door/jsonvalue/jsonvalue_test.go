package jsonvalue

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for value, want := range map[string]string{
		`"a\nb"`: "a\nb",
		`{"name": "one", "n": 2, "list": ["two", {"deep": "three"}], "empty": ""}`: "one\ntwo\nthree",
		`["cut", "sho`: "cut",
	} {
		if got := Text([]byte(value)); got != want {
			t.Errorf("%s: got %q", value, got)
		}
	}
}

func TestMaskKeepsTheShape(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2c3", 6)
	got := string(Mask([]byte(`{"stdout": "key ` + token + `\n", "n": 12345678901234567890, "ok": [ "\u00e9" ]}`)))
	if want := `{"stdout": "key [secret]\n", "n": 12345678901234567890, "ok": [ "\u00e9" ]}`; got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`{"a":["password=Xk29fj3Lq0zP"]}`)
	f.Fuzz(func(t *testing.T, value string) {
		if masked := Mask([]byte(value)); json.Valid([]byte(value)) && !json.Valid(masked) {
			t.Fatalf("masking broke the JSON: %s", masked)
		}
	})
}
