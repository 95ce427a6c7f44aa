package mcp

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

func call(params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
}

// clientMessages maps a message to a part of why it is refused, or to "".
var clientMessages = map[string]string{
	call(`{"name":"a"}`):                  "",
	call(`{"name":"a","arguments":null}`): "",
	call(`{"name":"a","arguments":{"env":{"http_proxy":"","HTTP_PROXY":""},"half":"\ud83d"}}`): "",
	`{"id":"x","result":{}}`:              "",
	`{"id":null,"error":{}}`:              "",
	`{"method":"x","params":[1]}`:         "",
	`{"method":"x","params":{"Name":""}}`: "",

	call(`{"name":"a","name":"b"}`):                        "twice",
	call(`{"name":"a","n\u0061me":"b"}`):                   "twice",
	call(`{"name":"a","NAME":"b"}`):                        "twice",
	call(`{"name":"a","Arguments":{}}`):                    `spelt "arguments"`,
	call(`{"name":"a","argumentſ":{}}`):                    `spelt "arguments"`,
	call(`{"name":"a","arguments":{"path":"","Path":""}}`): "twice",
	call(`{"name":"a","arguments":{"a":{"b":1,"b":2}}}`):   "twice",
	call(`{"name":"a","arguments":"{}"}`):                  "not a JSON object",
	call(`["a",{}]`):                                       "not a JSON object",
	call(`{"name":["a"]}`):                                 "names no tool",
	call(`{"name":"a` + "\xff" + `"}`):                     "UTF-8",
	call(`{"name":"a"}`) + call(`{"name":"b"}`):            "follows",
	" [" + call(`{"name":"a"}`) + "]":                      "batch",
	"\uFEFF" + call(`{"name":"a"}`):                        "feff",

	`{"id":1,"Method":"tools/call"}`:                          `spelt "method"`,
	`{"id":1,"method":"Tools/Call "}`:                         `spelt "tools/call"`,
	`{"id":1,"method":["tools/call"]}`:                        "a method",
	`{"id":1,"method":"","result":{}}`:                        "a method",
	`{"id":1,"method":"tools/call","result":{}}`:              "a method",
	`{"id":null,"method":"tools/call","params":{"name":"a"}}`: "needs an id",
	`{"id":{},"method":"ping"}`:                               "neither",
}

func TestParseClient(t *testing.T) {
	for raw, want := range clientMessages {
		if _, err := parseClient([]byte(raw)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", raw, err, want)
		}
	}
}

// FuzzParseClient checks that a lenient server finds the call that the proxy did.
func FuzzParseClient(f *testing.F) {
	for raw := range clientMessages {
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		m, err := parseClient(raw)
		if err != nil {
			if !json.Valid(unreadable(m, err)) {
				t.Fatalf("the answer is not JSON: %s", unreadable(m, err))
			}
			return
		}
		var lenient struct {
			Method string
			Params struct {
				Name      string
				Arguments json.RawMessage
			}
		}
		_ = json.Unmarshal(raw, &lenient) // as much as it can read
		if lenient.Method != m.method || m.method == methodCall &&
			(lenient.Params.Name != m.params.text("name") || !bytes.Equal(lenient.Params.Arguments, m.params.get("arguments"))) {
			t.Fatalf("a server would read %+v", lenient)
		}
	})
}

func TestReadable(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"a"},{"type":"image","data":"QUJD","mimeType":"image/png"}],"_meta":{"x":"y"}}`: "a",
		`{"content":[{"type":"say this","data":"and this"}]}`:                                                              "say this\nand this",
		`{"content":[{"type":"image","data":"QU\/D"}]}`:                                                                    "",
		`{"structuredContent":{"data":"a","_meta":"b"},"x":"c"}`:                                                           "c\n" + `{"data":"a","_meta":"b"}`,
		`{"content":[{"text":"a"}],"structuredContent":{"content":"a"}}`:                                                   "a",
		`{"content":[{"text":"{\"to\": \"a\"}"}],"structuredContent":{"to":"a"}}`:                                          `{"to": "a"}`,
		`{"contents":[{"uri":"u","blob":"QUJD"}],"data":["a"]}`:                                                            "u\na",
		`{"resultType":"input_required","requestState":"{\"a\": 1}","inputRequests":{"a":"b"}}`:                            "",
	} {
		if got := textOf([]byte(result), readable([]byte(result))); got != want {
			t.Errorf("%s: got %q, want %q", result, got, want)
		}
	}
}

func FuzzAnnotate(f *testing.F) {
	for _, seed := range []string{`{"content":[ ]}`, `{"contents":[1],"structuredContent":{"a":["b"]}}`, `{"result":{"content":[]}}`, `{"message":""}`, `7`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if !json.Valid(body) {
			return
		}
		if got := annotate(body, "a \"note\""); !json.Valid(got) {
			t.Fatalf("got %s", got)
		}
	})
}

func dataOf(t *testing.T, stream string, oneByte bool) (data []string, rewritten string) {
	take := func(e *event) error {
		data, rewritten = append(data, string(e.data)), rewritten+string(e.raw)
		return nil
	}
	var err error
	if oneByte {
		err = readEvents(iotest.OneByteReader(strings.NewReader(stream)), take)
	} else {
		err = readEvents(strings.NewReader(stream), take)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data, rewritten
}

var streams = map[string][]string{
	"data: a\ndata:b\n\n: ping\n\ndata: cut off": {"a\nb", ""},
	"\uFEFFdata: a\r\n\r\ndata:  b\r\n\r\n":      {"a", " b"},
	": hidden\rdata: a\r\r":                      {"a"},
}

func TestReadEvents(t *testing.T) {
	for stream, want := range streams {
		if got, _ := dataOf(t, stream, false); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, want %q", stream, got, want)
		}
	}
}

// FuzzReadEvents checks that events are the same however the stream is cut up,
// and that the client finds the same ones in what is passed on.
func FuzzReadEvents(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		whole, passed := dataOf(t, stream, false)
		trickled, _ := dataOf(t, stream, true)
		again, _ := dataOf(t, passed, false)
		if !reflect.DeepEqual(whole, trickled) || !reflect.DeepEqual(whole, again) {
			t.Fatalf("whole %q, byte by byte %q, passed on %q", whole, trickled, again)
		}
	})
}

func TestNameOf(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem@2026.8.31 /notes": "filesystem",
		"/usr/bin/mcp-server-filesystem /notes":                           "filesystem",
		"uvx mcp-server-git==1.2 --repository .":                          "git",
		"npx @playwright/mcp@latest":                                      "playwright",
		"docker run -i --rm -e TOKEN ghcr.io/github/github-mcp-server:v1": "github",
		"env A=b node /srv/weather/dist/index.js":                         "weather",
		"python3 -m mcp_server_time":                                      "time",
		"python server.py":                                                "server.py",
		"node":                                                            "node",
	} {
		if got := NameOf(strings.Fields(command)); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
