package cycle

import (
	"encoding/json"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// hashCall identifies a call, apart from its id and the reason given for it.
func hashCall(call *action.Call) uint32 {
	fields := []string{call.Server, call.Name, call.Dir, call.Command, call.Path, call.URL, call.To, call.Text}
	for _, e := range call.Edits {
		fields = append(fields, e.Old, e.New)
	}
	if call.Kind != action.Shell {
		fields = append(fields, arguments(call))
	}
	return crc32.ChecksumIEEE([]byte(strings.Join(fields, "\x00")))
}

// arguments returns the call's input with sorted keys and no stated reason.
func arguments(call *action.Call) string {
	var input map[string]any
	if json.Unmarshal(call.Input, &input) != nil {
		return string(call.Input)
	}
	maps.DeleteFunc(input, func(key string, value any) bool {
		return value == call.Reason || key == "reason" || key == "explanation" || key == "justification"
	})
	sorted, _ := json.Marshal(input) // What was just decoded can be encoded.
	return string(sorted)
}

// hashResult identifies a result, apart from the times and durations in it.
// Other numbers count, since "2 failed" after "3 failed" is progress.
func hashResult(result *action.Result) uint32 {
	text := result.Output
	kept := append(make([]byte, 0, len(text)+len(result.Status)), result.Status...)
	from := 0
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		end := i
		for end < len(text) && (isDigit(text[end]) || strings.IndexByte(":.-/T+", text[end]) >= 0) {
			end++
		}
		if unit, ok := timely(text[:i], text[i:end], text[end:]); ok {
			end += unit
			kept, from = append(kept, text[from:i]...), end
		}
		i = end - 1
	}
	return crc32.ChecksumIEEE(append(kept, text[from:]...))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

var (
	units    = []string{"ns", "us", "µs", "ms", "s", "m", "h", "sec", "secs", "second", "seconds", "min", "mins", "minute", "minutes", "milliseconds"}
	timeKeys = []string{"time", "Time", "timestamp", "duration", "Duration", "elapsed", "took", "_ms", "Ms", "_at", "seconds"}
)

// timely reports whether a number is a time, a date or a duration, and how
// many bytes after it are its unit.
func timely(before, number, after string) (unit int, ok bool) {
	word := strings.TrimPrefix(after, " ")
	n := 0
	for n < len(word) && ('a' <= word[n] && word[n] <= 'z' || word[n] >= 0x80) {
		n++
	}
	if n > 0 && slices.Contains(units, word[:n]) {
		return len(after) - len(word) + n, true
	}
	colon := strings.IndexByte(number, ':')
	clock := (colon == 1 || colon == 2) && len(number) >= colon+3 && !strings.HasSuffix(before, ":")
	date := len(number) >= 10 && (number[4] == '-' || number[4] == '/') && number[7] == number[4]
	epoch := len(number) >= 10 && number[0] == '1' && number[1] >= '6' && isDigit(number[4]) && isDigit(number[9])
	key := strings.TrimRight(before, `":= `)
	return 0, clock || date || epoch || slices.ContainsFunc(timeKeys, func(k string) bool { return strings.HasSuffix(key, k) })
}
