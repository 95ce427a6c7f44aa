package config

import (
	"slices"
	"strings"
	"testing"
)

func TestModelDefaults(t *testing.T) {
	c, err := Parse("/etc/belay/config.toml", []byte("[models.standard]\nkey_file = 'a.key'\n[models.top]\n"))
	if err != nil {
		t.Fatal(err)
	}
	if m := c.Models; m.Local != nil || m.Top == nil || m.Standard.KeyFile != "/etc/belay/a.key" || slices.Contains(m.Standard.Formats, ResponsesFormat) {
		t.Errorf("got %+v, with %+v", m, m.Standard)
	}
}

func TestBadModels(t *testing.T) {
	for text, want := range map[string]string{
		"local = {}":                                         "ollama list",
		"top.model = 'other'":                                "prices = {",
		"top.prices.input = 1":                               "prices = {",
		"top.prices = {input = nan, output = 1}":             "not a number of dollars",
		"top.url = 'https://example.com/v1/'":                "leave out the final /v1",
		"top.url = 'example.com'":                            "http or https",
		"top.formats = ['gemini']":                           "not one of",
		"total_budget = -1":                                  "not a number of dollars",
		"top = {url = 'http://example.com', key_file = 'k'}": "only over https",
	} {
		if _, err := Parse("config.toml", []byte("[models]\n"+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
