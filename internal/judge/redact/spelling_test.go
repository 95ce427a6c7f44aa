package redact

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// rows returns the lines of a file in testdata, less its comments.
func rows(t testing.TB, name string) (rows []string) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "# ") {
			rows = append(rows, strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n"))
		}
	}
	return rows
}

// leaks tries a row with secrets of several shapes, and returns a result that still holds one.
func leaks(row string, mask func(string) string) (string, bool) {
	keys := []string{generate(alnum, 32, 1), generate(alnum, 20, 2), "9c41e07b" + "d25a83f6b1e94d70c8a3f512", generate(alnum, 12, 3) + "/" + generate(alnum, 27, 4)}
	passwords := []string{"otter" + "77", "Winter" + "2031!", "Gr4nite" + "#Fox", generate(alnum, 16, 5)}
	for i, key := range keys {
		got := mask(strings.NewReplacer("§", passwords[i], "¶", key).Replace(row))
		if strings.Contains(got, key[:8]) || strings.Contains(got, key[len(key)-8:]) || strings.Contains(got, passwords[i][:6]) || !strings.Contains(got, "[secret]") {
			return got, true
		}
	}
	return "", false
}

func TestSpellings(t *testing.T) {
	for file, mask := range map[string]func(string) string{"commands.txt": Secrets, "prose.txt": Text} {
		for _, row := range rows(t, file) {
			for _, row := range []string{row, strings.ReplaceAll(row, "\n", "\r\n")} {
				if got, leaked := leaks(row, mask); leaked {
					t.Errorf("%q became %q", row, got)
					break
				}
			}
		}
	}
}

func TestHarmlessNeighbours(t *testing.T) {
	for _, row := range rows(t, "harmless.txt") {
		if got := Text(row); got != row {
			t.Errorf("%q became %q", row, got)
		}
	}
}

func TestMemory(t *testing.T) {
	var m Memory
	password := "otter" + "77"
	m.Text("the password is " + password + " and the other password is swordfish")
	m.Text("gh secret set ZONE --body ap-south-2; DB_PASSWORD=heron-41 ./run")
	for text, want := range map[string]string{
		"./deploy ap-south-2":      "./deploy ap-south-2",
		"./connect heron-41":       "./connect [secret]",
		"./connect db " + password: "./connect db [secret]",
		"/srv/" + password:         "/srv/" + password,
		"grep swordfish menu":      "grep swordfish menu",
	} {
		if got := m.Text(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	for seed := range uint64(maxRemembered) {
		m.Text("API_KEY=" + generate(alnum, 32, seed))
	}
	if len(m.secrets) != maxRemembered || m.Text(password) != password {
		t.Errorf("it holds %d secrets, and not just the latest", len(m.secrets))
	}
}

// Stored text is cut at a length, and results wherever their program stopped.
func TestTextCutAnywhere(t *testing.T) {
	fill := strings.NewReplacer("§", "otter"+"77", "¶", generate(alnum, 20, 1))
	for _, row := range slices.Concat(rows(t, "commands.txt"), rows(t, "prose.txt"), rows(t, "harmless.txt"), named) {
		row = fill.Replace(row)
		for i := range len(row) {
			for _, part := range []string{row[:i], row[i:], row[:i] + row[i+1:], row[:i] + `"`, row[:i] + `\`} {
				for _, span := range find(part, true) {
					if span.Start >= span.End || span.End > len(part) {
						t.Fatalf("%q: bad span %v", part, span)
					}
				}
			}
		}
	}
}
