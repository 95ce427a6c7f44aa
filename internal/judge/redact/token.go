package redact

import (
	"slices"
	"strings"
	"sync"
)

// A format is a kind of token that its issuer marks with a prefix.
type format struct {
	kind     string
	prefixes []string
	body     class // the bytes after the prefix
	min, max int   // how many of them; no max if zero
}

// Limits, in bytes.
const (
	minToken      = 20      // the shortest token of any format
	maxValue      = 8 << 10 // the longest token or value
	maxGlued      = 24      // into a word, to the number that a token follows
	maxKeyHeaders = 256     // between a key's first line and its material
	maxKeyGap     = 16      // between two lines of a key
)

// formats are those that gitleaks lacks, or knows only by some of the prefixes and
// lengths that open an account.
var formats = []format{
	{"AWS access key", []string{"AKIA", "ASIA", "ABIA", "ACCA"}, upper | digit, 16, 16},
	{"Belay token", []string{"belay_"}, upper | digit, 26, 26},
	{"GitHub token", []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, alnum, 30, 0},
	{"GitHub token", []string{"github_pat_"}, word, 40, 0},
	{"GitLab token", []string{"glpat-", "glrt-", "glcbt-"}, word | dot, 20, 0},
	{"Anthropic key", []string{"sk-ant-"}, word, 20, 0},
	{"OpenRouter key", []string{"sk-or-"}, word, 30, 0},
	{"OpenAI key", []string{"sk-proj-", "sk-svcacct-", "sk-admin-"}, word, 20, 0},
	{"API key", []string{"sk-"}, word, 20, 0},
	{"webhook secret", []string{"whsec_"}, alnum, 16, 0},
	{"Slack token", []string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xoxe.", "xapp-"}, word | dot, 16, 0},
	{"Slack webhook", []string{"hooks.slack.com/services/", "hooks.slack.com/workflows/"}, base64, 40, 0},
	{"Discord webhook", []string{"discord.com/api/webhooks/", "discordapp.com/api/webhooks/"}, base64, 60, 0},
	{"Google OAuth secret", []string{"GOCSPX-", "ya29."}, word | dot, 24, 0},
	{"PyPI token", []string{"pypi-AgE"}, word, 50, 0},
	{"Docker token", []string{"dckr_pat_", "dckr_oat_"}, word, 24, 0},
	{"Hugging Face token", []string{"hf_"}, alnum, 34, 40},
	{"Groq key", []string{"gsk_"}, alnum, 48, 0},
	{"xAI key", []string{"xai-"}, alnum, 60, 0},
	{"Replicate token", []string{"r8_"}, alnum, 37, 0},
	{"LangSmith key", []string{"lsv2_pt_", "lsv2_sk_"}, word, 32, 0},
	{"Square token", []string{"sq0csp-"}, word, 22, 0},
	{"Heroku key", []string{"HRKU-"}, word, 36, 0},
	{"Netlify token", []string{"nfp_"}, alnum, 36, 0},
	{"Supabase key", []string{"sbp_", "sb_secret_"}, word, 30, 0},
	{"Vault token", []string{"hvs.", "hvb.", "hvr."}, word, 24, 0},
	{"Doppler token", []string{"dp.pt.", "dp.st.", "dp.sa.", "dp.ct."}, word | dot, 40, 0},
	{"Tailscale key", []string{"tskey-"}, word, 24, 0},
	{"Sentry token", []string{"sntrys_"}, base64, 60, 0},
	{"New Relic key", []string{"NRAK-", "NRII-"}, alnum, 27, 0},
	{"Atlassian token", []string{"ATATT3", "ATCTT3"}, base64, 40, 0},
	{"Notion token", []string{"ntn_", "secret_"}, alnum, 43, 50},
	{"Resend key", []string{"re_"}, word, 33, 33},
	{"Figma token", []string{"figd_"}, word, 36, 0},
}

// byInitial indexes the formats by the first byte of their prefixes.
var byInitial = sync.OnceValue(func() *[256][]*format {
	var index [256][]*format
	for i := range formats {
		for _, prefix := range formats[i].prefixes {
			if list := &index[prefix[0]]; !slices.Contains(*list, &formats[i]) {
				*list = append(*list, &formats[i])
			}
		}
	}
	return &index
})

// tokens finds the tokens that are known by their shape alone. One starts
// where a word does, so that "task-..." holds no "sk-...", or after a number
// early in a word, as when it follows a time or "%20".
func tokens(s string, found []Span) []Span {
	for start, end := range (base64 | dot).runs(s, minToken) {
		for i := start; i+minToken <= end; i = word.after(s, i) + 1 {
			if escaped(s, i) {
				i++
			}
			i = joiner.after(s[:end], i)
			kind, n := token(s[i:end])
			for glued := s[:word.after(s[:min(end, i+maxGlued)], i)]; n == 0 && digit.until(glued, i) < len(glued); {
				i = digit.after(s[:end], digit.until(glued, i))
				kind, n = token(s[i:end])
			}
			if kind != "" {
				found = append(found, Span{i, i + n, kind})
			}
			i += n
		}
	}
	return found
}

// token returns the kind and length of the token that s starts with. For what
// only looks like one it returns a length alone, so that nothing is read twice.
func token(s string) (kind string, n int) {
	if n := jwt(s); n > 0 {
		return KindWebToken, n
	}
	if n := discordToken(s); n > 0 {
		return "Discord bot token", n
	}
	for _, f := range byInitial()[at(s, 0)] {
		for _, prefix := range f.prefixes {
			if at(s, 1) != prefix[1] || !strings.HasPrefix(s, prefix) {
				continue
			}
			body := strings.TrimRight(s[len(prefix):f.body.after(s, len(prefix))], ".")
			n = len(prefix) + len(body)
			if len(body) >= f.min && (f.max == 0 || len(body) <= f.max) && random(body) && !sample(body) {
				return f.kind, n
			}
		}
	}
	return "", n
}

// jwt returns the length of the signed JSON web token that s starts with.
func jwt(s string) int {
	const object, minSignature = "eyJ", 10 // {" in base64
	if !strings.HasPrefix(s, object) {
		return 0
	}
	head := word.after(s, 0)
	if !strings.HasPrefix(s[head:], "."+object) {
		return 0
	}
	claims := word.after(s, head+1)
	if end := word.after(s, claims+1); at(s, claims) == '.' && end-claims > minSignature {
		return end
	}
	return 0
}

// discordToken returns the length of the bot token that s starts with: the bot's
// number in base64, a time and a signature, with dots between them.
func discordToken(s string) int {
	const minID, maxID, timeLength, minSignature = 23, 28, 6, 27
	if c := at(s, 0); c < 'M' || c > 'O' { // a digit in base64
		return 0
	}
	id := word.after(s[:min(len(s), maxID)], 0)
	signature := id + 1 + timeLength + 1
	if id < minID || at(s, id) != '.' || at(s, signature-1) != '.' || !word.all(s[id+1:signature-1]) {
		return 0
	}
	if end := word.after(s, signature); end-signature >= minSignature && random(s[:end]) && !sample(s[:end]) {
		return end
	}
	return 0
}

// privateKeys finds the bodies of PEM and PGP private keys, also cut short.
// A header with no key material after it is only a mention.
func privateKeys(s string, found []Span) []Span {
	const header, minLine = "PRIVATE KEY", 16
	for i := 0; ; {
		n := strings.Index(s[i:], header)
		if n < 0 {
			return found
		}
		i += n + len(header)
		rest, ok := strings.CutPrefix(strings.TrimPrefix(s[i:], " BLOCK"), "-----")
		if !ok || !strings.Contains(s[max(0, i-len("-----BEGIN ENCRYPTED "+header)):i], "BEGIN ") {
			continue
		}
		start := len(s) - len(rest)
		body, _, closed := strings.Cut(rest, "-----")
		first, last := -1, 0
		for from, to := range (alnum | padding).runs(body, minLine) {
			if first >= 0 && !closed && from-last > maxKeyGap {
				break
			}
			if escaped(body, from) {
				from++
			}
			if first < 0 && from < maxKeyHeaders && random(body[from:to]) {
				first = from
			}
			last = to
		}
		if first < 0 {
			continue
		}
		if closed {
			last = max(last, keyEnd(body))
		}
		found = append(found, Span{start + first, start + last, KindPrivateKey})
	}
}

// keyEnd returns the end of the last line in a key's body, which may be short.
func keyEnd(body string) int {
	end := len(body)
	for end > 0 && (!(alnum | padding).has(body[end-1]) || escaped(body, end-1)) {
		end--
	}
	return end
}
