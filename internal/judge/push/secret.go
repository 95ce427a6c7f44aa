package push

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/judge/effect/place"
	"github.com/belay-dev/belay/internal/judge/redact"
)

// leaksIn returns the objections to one version of a file.
func leaksIn(ch change, content string) (leaks []Leak) {
	add := func(kind, value string) {
		leaks = append(leaks, Leak{Path: ch.path, Commit: ch.commit, Tag: ch.tag, Kind: kind, value: value})
	}
	if ch.written.Secret != "" {
		add("the value of "+ch.written.Secret, "")
	}
	secretFile := ch.path != "" && place.Secret("/"+ch.path) && !inTests(ch.path) && !onlyNamedLikeAKey(ch.path, content)
	for _, span := range redact.FindSecrets(content) {
		if worthAsking(span, content, ch.path, secretFile) {
			add(span.Kind, longestLine(content[span.Start:span.End]))
		}
	}
	switch {
	case len(leaks) > 0 || !secretFile || content == "":
	case holdsSettings(ch.path):
		for line := range strings.Lines(content) {
			if value := secretSetting(line); value != "" {
				add("credential", value)
			}
		}
	case !strings.Contains(content, "-----BEGIN "): // a certificate or a public key, as no private one was found
		add("", "")
	}
	return leaks
}

// debugKeystore signs Android's debug builds, and has a published password.
const debugKeystore = "debug.keystore"

// onlyNamedLikeAKey reports whether a file is the [debugKeystore] or a Keynote presentation.
func onlyNamedLikeAKey(file, content string) bool {
	return path.Base(file) == debugKeystore || path.Ext(file) == ".key" && strings.HasPrefix(content, zipStart)
}

// firebaseKey reports whether a secret is the key that identifies a Firebase app, which
// every copy of the app shows. Google's other keys look the same. name is its line up to there.
func firebaseKey(span redact.Span, content, file, name string) bool {
	const near = 400
	around := content[max(0, span.Start-near):min(len(content), span.End+near)]
	return strings.HasPrefix(content[span.Start:], "AIza") && (strings.Contains(name, "firebase") ||
		containsAny(file, "google-services.json", "GoogleService-Info.plist") ||
		strings.HasPrefix(strings.TrimLeft(name[strings.LastIndexAny(name, "{,")+1:], " \t\"'"), "apikey") && containsAny(around, "firebaseConfig", "authDomain", "messagingSenderId"))
}

// chainAddress matches an account or a contract on Ethereum. A private key there is longer.
var chainAddress = regexp.MustCompile(`^0x[0-9a-fA-F]{40}$`)

// worthAsking reports whether a secret that would be masked is likely to be real.
// Masking costs little, but an ask interrupts.
func worthAsking(span redact.Span, content, file string, secretFile bool) bool {
	const lookBack, lookAhead = 48, 16
	value := content[span.Start:span.End]
	name := strings.ToLower(content[max(0, span.Start-lookBack):span.Start])
	name = name[strings.LastIndexByte(name, '\n')+1:]
	after := content[span.End:min(len(content), span.End+lookAhead)]
	switch {
	case redact.MadeUp(value), firebaseKey(span, content, file, name), chainAddress.MatchString(value):
		return false
	case span.Kind == redact.KindPrivateKey, span.Kind == redact.KindWebToken:
		return !inTests(file) && !strings.Contains(name, "anon")
	case !span.ByContext():
		return true
	case containsAny(name, "public", "publishable"), strings.HasPrefix(after, "@localhost"), strings.HasPrefix(after, "@127."), inDir(file, fixtureDirs):
		return false
	}
	return secretFile || redact.Generated(value) || span.Kind == redact.KindPassword && !inTests(file) && redact.HardToGuess(value)
}

// longestLine returns the part of a secret that is searched for elsewhere.
func longestLine(value string) string {
	return slices.MaxFunc(strings.Split(strings.ReplaceAll(value, "\r", "\n"), "\n"), func(a, b string) int { return len(a) - len(b) })
}

// holdsSettings reports whether a file of secrets is one of names and values, which
// projects also commit with nothing secret in it.
func holdsSettings(file string) bool {
	name := strings.ToLower(path.Base(file))
	return strings.Contains(name, ".env") || slices.Contains([]string{".json", ".yml", ".yaml", ".toml", ".vars"}, path.Ext(name))
}

// secretSetting returns the value in a line such as NAME=value if the name is a
// secret's, however plain the value is.
func secretSetting(line string) string {
	const shortest = 6
	sign := strings.IndexAny(line, "=:")
	if sign < 0 {
		return ""
	}
	name := strings.Trim(strings.TrimPrefix(strings.TrimSpace(line[:sign]), "export "), `"' `)
	value := strings.Trim(line[sign+1:], "\"', \t\r\n")
	if !place.SecretVariable(name) || len(value) < shortest || strings.ContainsAny(value, " [(") || redact.MadeUp(value) {
		return ""
	}
	return value
}

var (
	// fixtureDirs hold recorded data, or other people's code.
	fixtureDirs = []string{"testdata", "fixtures", "__fixtures__", "__snapshots__", "cassettes", "vendor", "node_modules", "third_party"}
	testDirs    = []string{"test", "tests", "__tests__", "spec", "e2e", "mocks", "__mocks__", "example", "examples"}
	// sharedDirs are ignored by habit, and added on purpose to publish a build or share an editor's settings.
	sharedDirs = []string{"dist", "build", "out", "public", "_site", "vendor", ".vscode", ".idea", ".yarn"}
)

func inDir(file string, dirs []string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool { return slices.Contains(dirs, dir) })
}

func inTests(file string) bool {
	name := strings.ToLower(path.Base(file))
	return inDir(file, fixtureDirs) || inDir(file, testDirs) || strings.HasPrefix(name, "test_") || containsAny(name, "_test.", ".test.", ".spec.", "_spec.", "conftest.", "fake", "dummy")
}

// dataTypes are the endings of exports, dumps, logs and archives.
var dataTypes = []string{
	".sql", ".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xls", ".xlsx", ".bson", ".mdb", ".duckdb", ".db-wal", ".dmp", ".mbox",
	".bak", ".backup", ".log", ".har", ".pcap", ".tfstate", ".zip", ".tar", ".gz", ".tgz", ".xz", ".zst", ".7z",
}

// mayBePrivate reports whether a file that git ignores is of a kind that holds secrets or data.
func mayBePrivate(file string) bool {
	name := strings.ToLower(path.Base(file))
	switch {
	case inDir(file, fixtureDirs[:4]), containsAny(name, "example", "sample", "template"), name == debugKeystore:
		return false
	case place.Secret("/" + file), place.Database(name):
		return true
	case inDir(file, sharedDirs), inDir(file, []string{"migrations"}):
		return false
	}
	return place.MaySecret("/"+file) || slices.Contains(dataTypes, path.Ext(name)) ||
		containsAny(name, "secret", "credential", "dump", "backup") && (!place.Source(name) || holdsSettings(name))
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
