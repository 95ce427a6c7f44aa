package redact

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

// example writes a random text that an expression matches.
func example(b *strings.Builder, re *syntax.Regexp, source *rand.Rand) {
	switch re.Op {
	case syntax.OpLiteral:
		b.WriteString(string(re.Rune))
	case syntax.OpAnyCharNotNL:
		b.WriteByte('.')
	case syntax.OpCharClass:
		var members []rune
		for pair := range slices.Chunk(re.Rune, 2) {
			for r := max(pair[0], ' '); r <= min(pair[1], '~'); r++ {
				members = append(members, r)
			}
		}
		if plain := slices.DeleteFunc(slices.Clone(members), func(r rune) bool { return !alnum.has(byte(r)) }); len(plain) > 0 {
			members = plain
		}
		b.WriteRune(members[source.IntN(len(members))])
	case syntax.OpAlternate:
		example(b, re.Sub[source.IntN(len(re.Sub))], source)
	case syntax.OpRepeat, syntax.OpPlus:
		for range max(re.Min, min(re.Max, 24), map[bool]int{true: 12}[re.Op == syntax.OpPlus]) {
			example(b, re.Sub[0], source)
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			example(b, sub, source)
		}
	}
}

func exampleOf(t *testing.T, expression string, seed uint64) string {
	t.Helper()
	ends := strings.NewReplacer(tokenEnd, "", `(?:[\x60'"\s;]|\\[nr]|$|\b)`, "", `(?:^|[\\'"\x60\s>=:(,)])`, "", `(?:$|[\\'"\x60\s<),])`, "", `(?:[^\w-]|\z)`, "", `(?:[^a-zA-Z0-9+/]|\z)`, "")
	re, err := syntax.Parse(ends.Replace(expression), syntax.Perl)
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	example(&b, re, rand.New(rand.NewPCG(seed, 2)))
	return b.String()
}

// Every rule that needs no name is tried with tokens made from its own expression.
func TestEveryBareFormatOfGitleaks(t *testing.T) {
	const tries = 20
	bare := 0
	for _, r := range gitleaksRules() {
		// Two numbers with a bar between them are a token only beside the issuer's name.
		if r.compile.Do(r.prepare); r.named || r.ID == "facebook-access-token" {
			continue
		}
		bare++
		for seed := range uint64(tries) {
			token := exampleOf(t, r.Regex, seed)
			if entropy(token) <= r.Entropy || hexadecimal(token) || slices.ContainsFunc(r.allowed, func(re *regexp.Regexp) bool { return re.MatchString(token) }) {
				continue
			}
			for _, around := range []string{"%", "use %, then", `"a\n%\n"`, "X=%", "(%)", "it is %."} {
				if got := Secrets(strings.Replace(around, "%", token, 1)); strings.Contains(got, token[len(token)-10:]) {
					t.Errorf("%s: %q stays in %q", r.ID, token, got)
				}
			}
		}
	}
	if t.Logf("%d of %d rules need no name", bare, len(gitleaksRules())); bare < 100 {
		t.Error("too few rules were read")
	}
}

func TestFormatsKnownByTheirIssuer(t *testing.T) {
	for row, n := range map[string]int{"DATADOG_KEY=§": 40, `algoliaKey: "§",`: 32, `System.setProperty("TRAVIS_TOKEN", "§")`: 22} {
		if got := Secrets(strings.Replace(row, "§", generate(lower|digit, n, 1), 1)); got != strings.Replace(row, "§", "[secret]", 1) {
			t.Errorf("%q: got %q", row, got)
		}
	}
}

func TestDiscordBotToken(t *testing.T) {
	for seed := range uint64(50) {
		token := "MTA5ODc2NTQzMjEw" + "OTg3NjU0Mw." + generate(alnum, 6, seed) + "." + generate(alnum, 27+int(seed%2)*11, seed)
		if got := Secrets("client.run('" + token + "')"); got != "client.run('[secret]')" {
			t.Errorf("got %q", got)
		}
	}
}
