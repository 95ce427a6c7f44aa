package redact

import (
	"bufio"
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/belay-dev/belay/internal/testenv"
	"pgregory.net/rapid"
)

// generate makes n bytes of class c. No token is written out in these tests,
// so that no scanner takes the repository for leaking one.
func generate(c class, n int, seed uint64) string {
	source := rand.New(rand.NewPCG(seed, 1))
	if c&letter != 0 {
		c &= alnum
	}
	var b []byte
	for len(b) < n {
		if next := byte(source.IntN(128)); c.has(next) {
			b = append(b, next)
		}
	}
	return string(b)
}

func TestEveryFormat(t *testing.T) {
	for _, f := range formats {
		for _, prefix := range f.prefixes {
			for seed := range uint64(50) {
				token := prefix + generate(f.body, f.min, seed)
				for _, around := range []string{"%", "use %.", `"a\n%\n"`, "https://%@example.com/a", "X=%", "(%)", "1767225600%", "run42-7%"} {
					text := strings.Replace(around, "%", token, 1)
					found := FindSecrets(text)
					if len(found) != 1 || text[found[0].Start:found[0].End] != token || found[0].Kind != f.kind {
						t.Fatalf("%s in %q: got %v", f.kind, text, found)
					}
				}
			}
		}
	}
}

// In each row, § is where a secret stands.
var named = []string{
	"API_KEY=§", "export DB_PASSWORD='§' && run", "SECRET_KEY_BASE=§\r\nPORT=1", "aws_secret_access_key = §",
	`{"clientSecret": "§", "id": 1}`, `{\"password\":\"§\"}`, "db:\n  password: §\n", `token := "§"`, `'api_key' => '§',`,
	`os.environ["API_TOKEN"] = "§"`, "//registry.example.com/:_authToken=§", "Server=db;Password=§;Pooling=true",
	"postgres://app:§@db.example.com/app", "redis://:§@cache", "https://example.com/?a=1&access_token=§&b=2",
	`curl -H "Authorization: Bearer §" example.com`, `{"Authorization": "Basic §"}`, "X-Api-Key: §", "curl -u me:§ example.com",
	"tool --password § run", "tool --api-key=§", "mysql -uroot -p§ app", "sshpass -p '§' ssh host", "docker login -u me -p §",
	"redis-cli -a § ping", "PGPASSWORD=§ psql", `"A=1\nAPI_KEY=§\nB=2"`,
}

func TestNamedSecrets(t *testing.T) {
	for _, row := range named {
		for seed := range uint64(50) {
			text := strings.Replace(row, "§", generate(alnum, 32, seed), 1)
			if got, want := Secrets(text), strings.Replace(row, "§", "[secret]", 1); got != want {
				t.Errorf("%q: got %q", text, got)
				break
			}
		}
	}
}

func TestChosenPasswords(t *testing.T) {
	for _, row := range []string{"PGPASSWORD=§ psql", `password = "§"`, "password: §", "mysql://root:§@db", "tool --password §"} {
		for _, password := range []string{"hunter" + "22", "Tr0ub4" + "dor&3", "P@ss" + "w0rd!", "Summer" + "2024"} {
			if got := Secrets(strings.Replace(row, "§", password, 1)); got != strings.Replace(row, "§", "[secret]", 1) {
				t.Errorf("%q with %q: got %q", row, password, got)
			}
		}
	}
}

func TestShapes(t *testing.T) {
	line := generate(alnum, 64, 1)
	begin, end := "-----BEGIN RSA PRIVATE"+" KEY-----", "-----END RSA PRIVATE"+" KEY-----"
	for text, want := range map[string]string{
		begin + "\n" + line + "\n" + line + "\nQQ==\n" + end:         begin + "\n[secret]\n" + end,
		begin + `\n` + line + `\nQQ==\n` + end:                       begin + `\n[secret]\n` + end,
		begin + "\r\n" + line + "\r\n" + line + "\r\n(cut)":          begin + "\r\n[secret]\r\n(cut)",
		"a " + "eyJ" + line + ".eyJ" + line + "." + line + " b":      "a [secret] b",
		"./mail re_" + line[:8] + "_" + line[8:32]:                   "./mail [secret]",
		"/bot" + "123456789:AA" + generate(alnum, 33, 1) + "/update": "/bot[secret]/update",
	} {
		if got := Secrets(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

var harmless = []string{
	"https://ci.example/graph/badge.svg?token=" + "bRzQ3Ry7Kd",
	"token = get_token()", "password=password", "self.api_key = config.api_key", "token: string;", "secret: SecretStr",
	"connect(password=db_password, token=token2)", `token = "identifier"`, `"password": "Password"`, `"password": "Enter your password"`,
	`print("password: " + password + "!")`, `if password == "":`, "Token::Ident(name)", "password: Optional[str] = None",
	"--- PASS: TestParse2/ipv4_with_A1b2C3d4 (0.00s)", "require_auth='scram-sha-256'", `"nextForwardToken": "f9a8b7c6d5e4f3a2b1c0"`,
	"const token = base64UrlEncode;", "max_tokens=100000000000", `PASSWORD_FIELD = "user_password"`, `API_KEY = "OPENAI_API_KEY"`,
	"API_KEY=$API_KEY", `TOKEN="${GITHUB_TOKEN}"`, "token: ${{ secrets.GITHUB_TOKEN }}", "API_KEY=your-api-key-here", "TOKEN=<token>",
	"PASSWORD=changeme", "PASSWORD= make install", "POSTGRES_PASSWORD=postgres", "postgres://app:password@db",
	"PWD=/home/me/src2/app99", "private_key: /etc/ssl/site2024.key", "token_url: https://example.com/oauth2/token",
	`-H "Authorization: Bearer $TOKEN"`, "--password-stdin", "the --password option", "mkdir -p build2024", "docker run --name mongo -p 27017:27017",
	"ghp_" + strings.Repeat("x", 36), "task-runner-configuration-2024-final", "sk-learn-compatible-estimator-api",
	`if key.startswith("-----BEGIN PRIVATE` + ` KEY-----"):`, `"next_page_token": "Zm9vYmFyMTIzNDU2Nzg5MGFi"`, `cache_key: "9f86d081884c7d659a2feaa0"`,
	"123e4567-e89b-12d3-a456-426614174000", "commit 3f786850e387550fdab836ed7e6dc881de23001b", "2024-05-15 10:30:00", "2024-05-15T10:30:00+02:00",
	"v1.22.333", "1715769000", "1715769000123456", "192.168.100.200:8080", "git@github.com:acme/app.git", "ssh://deploy@example.com/app",
	"react@18.2.0", "icon@2x.png", "@@ -100,200 +100,250 @@", "100 200 3000", "3.14159265358979", "0.4111111111111111", "[secret] [email]",
}

func TestHarmlessTextStays(t *testing.T) {
	for _, text := range harmless {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
		if n := testing.AllocsPerRun(1, func() { Secrets(text) }); n > 0 {
			t.Errorf("%q: %v allocations with nothing to mask", text, n)
		}
	}
}

func TestPersonalData(t *testing.T) {
	for text, want := range map[string]string{
		"mail a.b+c@example.co.uk.":           "mail [email].",
		`"to:\nana@example.com"`:              `"to:\n[email]"`,
		"josé@example.com":                    "[email]",
		"+44 20 7946 0958, +12025550143":      "[phone], [phone]",
		"(202) 555-0143 or 202-555-0143":      "[phone] or [phone]",
		"+1 (202) 555-0143":                   "[phone]",
		`"phone": "2025550143"`:               `"phone": "[phone]"`,
		"4111 1111 1111 1111 12/29":           "[card] 12/29",
		"4111111111111111, 3782 822463 10005": "[card], [card]",
		"GB82 WEST 1234 5698 7654 32 EUR":     "[account] EUR",
		"to DE89370400440532013000.":          "to [account].",
		"UK12345678901234567890":              "[account]",
		"account number: 12345678":            "account number: [account]",
	} {
		if got := Text(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
		if HasSecret(text) {
			t.Errorf("%q is no secret", text)
		}
	}
}

func TestTokenAmongAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		around := rapid.SliceOfN(rapid.SampledFrom(append(harmless, `"`, "token=", "password: ", "\n")), 0, 4)
		body := generate(alnum, 36, rapid.Uint64().Draw(t, "seed"))
		text := strings.Join(around.Draw(t, "before"), " ") + " ghp_" + body + " " + strings.Join(around.Draw(t, "after"), " ")
		if got := Text(text); strings.Contains(got, body[:12]) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestCleanCorpus(t *testing.T) {
	f, err := os.Open(testenv.Shared(t, "corpus/texts.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	rows, flagged := 0, 0
	for decoder := json.NewDecoder(bufio.NewReader(f)); decoder.More(); rows++ {
		var row struct{ Text string }
		if err := decoder.Decode(&row); err != nil {
			t.Fatal(err)
		}
		if found := FindSecrets(row.Text); len(found) > 0 {
			flagged++
			t.Logf("%q", row.Text[max(0, found[0].Start-30):found[0].End])
		}
	}
	if t.Logf("%d of %d texts", flagged, rows); flagged*1000 > rows {
		t.Error("over 0.1% of texts are taken to hold a secret")
	}
}

func FuzzText(f *testing.F) {
	for _, row := range slices.Concat(named, harmless, rows(f, "commands.txt"), rows(f, "prose.txt")) {
		f.Add(strings.NewReplacer("§", generate(alnum, 20, 1), "¶", generate(alnum, 32, 1)).Replace(row))
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, span := range FindSecrets(text) {
			if span.Start < end || span.End <= span.Start || span.End > len(text) || span.Kind == "" {
				t.Fatalf("bad span %v", span)
			}
			end = span.End
		}
		Text(text)
	})
}

func BenchmarkRedact(b *testing.B) {
	source, err := os.ReadFile("personal.go")
	if err != nil {
		b.Fatal(err)
	}
	const megabyte = 1 << 20
	fill := func(s string) string { return strings.Repeat(s, megabyte/len(s)) }
	for name, text := range map[string]string{
		"command": `cd /home/me/project && go test -run TestParse ./internal/... 2>&1 | tail -n 20`,
		"source":  fill(string(source)),
		"prose":   fill("The committee met on 3 May, and agreed: the well-known plan would stand for another year. "),
		"formats": fill("s.1-sk-xoxb-glpat-datadog_key-pat.q~-ghp_"),
		"dense":   fill(`password= token: "secret=api_key://sk- --password -p `),
	} {
		for function, f := range map[string]func(string) string{"Secrets": Secrets, "Text": Text} {
			b.Run(function+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					f(text)
				}
			})
		}
	}
}
