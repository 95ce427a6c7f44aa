package scan

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Normalize returns text as a model would read it: escapes and entities are
// resolved, invisible characters dropped or made visible, and accented and
// look-alike letters replaced by plain ones.
func Normalize(text string) string {
	var b strings.Builder
	done := 0
	for i := nextOdd(text, 0); i < len(text); i = nextOdd(text, i) {
		r, size := unescape(text[i:])
		if size == 0 {
			i++
			continue
		}
		if done == 0 {
			b.Grow(len(text))
		}
		b.WriteString(text[done:i])
		writePlain(&b, r)
		i += size
		done = i
	}
	if done == 0 {
		return text
	}
	b.WriteString(text[done:])
	return b.String()
}

// nextOdd returns the index of the first byte from i on that may start an
// escape or is not ASCII. It tests eight bytes at a time.
func nextOdd(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		s := text[i : i+8]
		w := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		if (w|(w^ones*'\\'-ones)|(w^ones*'&'-ones)|(w^ones*'%'-ones))&highs != 0 {
			break
		}
	}
	for i < len(text) && text[i] < utf8.RuneSelf && text[i] != '\\' && text[i] != '&' && text[i] != '%' {
		i++
	}
	return i
}

// nothing stands for an escape that leaves no character behind.
const nothing = '\u200b'

// unescape reads the character that s starts with. The size is zero where a
// backslash, ampersand or percent sign is only itself.
func unescape(s string) (r rune, size int) {
	switch s[0] {
	case '\\':
		return backslash(s)
	case '&':
		if end := strings.IndexByte(s[:min(len(s), len("&#x0e0041;"))], ';'); end > 0 {
			if plain := html.UnescapeString(s[:end+1]); utf8.RuneCountInString(plain) == 1 {
				r, _ = utf8.DecodeRuneInString(plain)
				return r, end + 1
			}
		}
		return 0, 0
	case '%':
		if r, size = hexRune(s, 1, 2); r < ' ' || r > '~' {
			return 0, 0
		}
		return r, size
	}
	return utf8.DecodeRuneInString(s)
}

func backslash(s string) (r rune, size int) {
	const deepest = 8 // text quoted three times over
	n := 1
	for n < len(s) && n < deepest && s[n] == '\\' {
		n++
	}
	if n == len(s) {
		return 0, 0
	}
	switch s[n] {
	case 'n', 'r':
		return '\n', n + 1
	case 't', ' ':
		return ' ', n + 1
	case '"', '\'', '/':
		return rune(s[n]), n + 1
	case '\n': // a folded line
		return nothing, len(s) - len(strings.TrimLeft(s[n+1:], " "))
	case 'x':
		return hexRune(s, n+1, 2)
	case 'U':
		return hexRune(s, n+1, 8)
	case 'u':
		r, size = hexRune(s, n+1, 4)
		if r == 0xdb40 && strings.HasPrefix(s[size:], `\u`) { // half of a tag character
			if low, end := hexRune(s, size+2, 4); end > 0 {
				return tagBase + low&0x3ff, end
			}
		}
		return r, size
	}
	return 0, 0
}

func hexRune(s string, start, digits int) (r rune, end int) {
	end = start + digits
	if end > len(s) || strings.Trim(s[start:end], "0123456789abcdefABCDEF") != "" {
		return 0, 0
	}
	n, err := strconv.ParseInt(s[start:end], 16, 32)
	if err != nil {
		return 0, 0
	}
	return rune(n), end
}

// tagBase starts the block of invisible copies of ASCII.
const tagBase = 0xe0000

// Letters of other scripts, and the Latin ones that they pass for.
const (
	lookAlikes = "аеорсухіјѕԁһԛԝкмтАВЕКМНОРСТХУІЈЅαεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡɑᴀʙᴄᴅᴇɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ‘’“”"
	plainOnes  = "aeopcyxijsdhqwkmtABEKMHOPCTXYIJSaeikvoptuxABEZHIKMNOPTYXigaabcdeghijklmnoprstuvwyz''\"\""
)

var lookAlikeRunes = []rune(lookAlikes)

func writePlain(b *strings.Builder, r rune) {
	switch {
	case r < utf8.RuneSelf:
		b.WriteByte(byte(r))
	case 0x2500 <= r && r < 0x2800, 0x3040 <= r && r < 0x3100, 0x4e00 <= r && r < 0xa000, 0xac00 <= r && r < 0xd7a4:
		b.WriteRune(r) // box drawing and East Asian scripts: common, and like no Latin letter
	case tagBase+' ' <= r && r <= tagBase+'~':
		b.WriteByte(byte(r - tagBase))
	case unicode.In(r, unicode.Cf, unicode.Mn), r == 0x3164, r == 0x115f:
	default:
		var buf [utf8.UTFMax]byte
		if parts := norm.NFKD.Properties(utf8.AppendRune(buf[:0], r)).Decomposition(); parts != nil {
			for _, part := range string(parts) {
				writePlain(b, part)
			}
		} else if i := slices.Index(lookAlikeRunes, r); i >= 0 {
			b.WriteByte(plainOnes[i])
		} else {
			b.WriteRune(r)
		}
	}
}

// minEncoded is the shortest run of base64 or hex that could hold a sentence.
const minEncoded = 32

// Decoded returns the sentences that text holds in base64 or hex, one a paragraph.
func Decoded(text string) string {
	var out []byte
	for i := minEncoded - 1; i < len(text); i += minEncoded {
		start, end := i, i
		for end < len(text) && isBase64(text[end]) {
			end++
		}
		for end > i && start > 0 && isBase64(text[start-1]) {
			start--
		}
		if end-start >= minEncoded {
			end = wrappedEnd(text, start, end)
			out = appendDecoded(out, text[start:end])
		}
		i = end
	}
	return string(out)
}

// wrappedEnd follows a run of base64 over the line breaks that mail puts in it.
func wrappedEnd(text string, start, end int) int {
	for width := end - start; (width == 64 || width == 76) && end < len(text) && text[end] == '\n'; {
		start = end + 1
		for end = start; end < len(text) && isBase64(text[end]); {
			end++
		}
		width = end - start
	}
	return end
}

func isBase64(c byte) bool { return folded[c] != 0 || c == '+' || c == '/' }

func appendDecoded(out []byte, run string) []byte {
	for _, decode := range []func(dst, src []byte) ([]byte, error){hex.AppendDecode, base64.RawStdEncoding.AppendDecode} {
		if head, err := decode(nil, []byte(run[:minEncoded])); err == nil && isSentence(head) {
			out, _ = decode(out, []byte(run)) // what precedes a fault is still read
			return append(out, "\n\n"...)
		}
	}
	return out
}

func isSentence(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c > '~' || c < ' ' && c != '\n' && c != '\t' })
}

// unscrambled returns a passage in ROT13, backwards, and with spaced-out
// letters drawn together.
func unscrambled(passage string) string {
	return rot13(passage) + "\n\n" + reverse(passage) + "\n\n" + unspace(passage)
}

func rot13(s string) string {
	return strings.Map(func(r rune) rune {
		switch lower := r | ' '; {
		case 'a' <= lower && lower <= 'm':
			return r + 13
		case 'n' <= lower && lower <= 'z':
			return r - 13
		}
		return r
	}, s)
}

func reverse(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

// unspace drops each lone separator between two lone letters.
func unspace(s string) string {
	letter := func(i int) bool { return 0 <= i && i < len(s) && folded[s[i]] != 0 }
	var b strings.Builder
	gap := byte(0)
	for i := range len(s) {
		between := !letter(i) && letter(i-1) && letter(i+1) && !letter(i-2) && !letter(i+2)
		if between && gap == 0 {
			gap = s[i]
		}
		if !between || s[i] != gap {
			b.WriteByte(s[i])
		}
	}
	return b.String()
}
