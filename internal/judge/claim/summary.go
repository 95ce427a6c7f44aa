package claim

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// summaryBytes is how much of the end of an output is searched for a summary.
const summaryBytes = 2 << 10

// lines compiles, on first use, a pattern for lines that start with any of the
// alternatives, after a runner's ornaments.
func lines(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[= \t]*(?:` + strings.Join(alternatives, "|") + `)`)
	})
}

var (
	testsFailed = lines(
		`FAIL(?:\s|$)`, `--- FAIL: `, // go, jest
		`FAILED (?:\(|\S+::)`, `(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in \d`, // unittest, pytest
		`Tests?(?: Suites| Files)?:? +[1-9]\d* failed`, `[1-9]\d* failing`, `[#ℹ] fail [1-9]`, // jest, vitest, mocha, node
		`test result: FAILED`, `\d+ (?:examples|tests)?, [1-9]\d* failures?`, `Failed! +- Failed`, `FAILURES!`, // cargo, rspec, mix, dotnet, phpunit
		`(?:\[\w+\] )?Tests run: \d+, Failures: (?:[1-9]|0, Errors: [1-9])`, `\d+% tests passed, [1-9]`, // maven, ctest
	)
	testsPassed = lines(
		`ok +\t\S+\s+(?:\d|\(cached\))`, `PASS$`,
		`OK \(\d+ tests?`, `Ran [1-9]\d* tests? in \S+ OK`, `[1-9]\d* passed\b.* in \d`,
		`Tests:? +(?:\d+ \w+, )*[1-9]\d* passed`, `[1-9]\d* passing`, `[#ℹ] fail 0`,
		`test result: ok`, `[1-9]\d* (?:examples|tests)?, 0 failures`, `Passed! +- Failed`,
		`(?:\[\w+\] )?Tests run: [1-9]\d*, Failures: 0, Errors: 0`, `100% tests passed`,
	)
	buildFailed = lines(`(?:\[\w+\] )?BUILD FAIL`, `Build FAILED`, `error: could not compile`, `make.*: \*\*\* .*Error`, `Found [1-9]\d* errors?`, `Failed to compile`, `\S+ error TS\d`)
	buildPassed = lines(`(?:\[\w+\] )?BUILD SUCCESS`, `Build succeeded`, `Finished .*target\(s\) in`, `(?:✓ )?(?:Compiled successfully|built in \d)`)
)

// Every line that the patterns match has one of these marks, so ordinary output
// meets no pattern.
var marks = []string{"pass", "Pass", "PASS", "ail", "AIL", "rror", "OK", "ok", "uil", "UILD", "Finished", "Compiled"}

// summary returns the outcome that a test runner's own closing lines state.
func summary(output string) Outcome { return stated(output, testsFailed, testsPassed) }

// buildSummary does the same for a build tool.
func buildSummary(output string) Outcome { return stated(output, buildFailed, buildPassed) }

func stated(output string, failed, passed func() *regexp.Regexp) Outcome {
	said, last := Unseen, ""
	for line := range strings.Lines(output[max(0, len(output)-summaryBytes):]) {
		if line = plain(line); line == "" {
			continue
		}
		if strings.HasPrefix(last, "Ran ") && strings.HasPrefix(line, "OK") {
			line = last + " OK" // Alone, "OK" could be anyone's.
		}
		last = line
		if !slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(line, mark) }) {
			continue
		}
		if failed().MatchString(line) {
			return Failed
		}
		if passed().MatchString(line) {
			said = Passed
		}
	}
	return said
}

// plain strips a line of its colours and its line break.
func plain(line string) string {
	kept := ""
	for {
		text, rest, coloured := strings.Cut(line, "\x1b[")
		kept += text
		if !coloured {
			return strings.TrimRight(kept, "\r\n ")
		}
		_, line, _ = strings.Cut(rest, "m")
	}
}
