package program

import (
	"net/netip"
	"path"
	"path/filepath"
	"strings"
)

// A filter changes a selected word, or drops it.
type filter func(string) (string, bool)

var filters = map[string]filter{
	"remote":   keep(isRemote),
	"local":    keep(func(w string) bool { return !isRemote(w) }),
	"external": keep(func(w string) bool { return !isLoopback(w) && !strings.HasPrefix(w, "file:") }),
	"device":   keep(isDevice),
	"unknown":  keep(func(w string) bool { return strings.Contains(w, Unknown) }),
	"plain":    keep(func(w string) bool { return !strings.Contains(w, "=") && !strings.HasPrefix(w, "+") }),
	"typed":    keep(func(w string) bool { return len(path.Ext(w)) > 1 && path.Ext(w) != path.Base(w) }),
	"some":     keep(func(w string) bool { return w != "" }),
	"listed":   func(string) (string, bool) { return Unknown, true },
	"at":       attachment,
	"file":     fileURL,
	"base":     downloadName,
	"name":     func(w string) (string, bool) { return w[strings.LastIndexAny(w, ":/")+1:], true },
	"repo":     repository,
	"value": func(w string) (string, bool) {
		i := strings.IndexAny(w, "=: ")
		return w[i+1:], i >= 0
	},
	"opened":  socatAddress("file", "open", "gopen"),
	"command": socatAddress("exec", "system", "shell"),
	"stem":    func(w string) (string, bool) { return strings.TrimSuffix(w, path.Ext(w)), path.Ext(w) != "" },
	"mount":   mountSource,
	"below":   keep(func(w string) bool { return filepath.IsLocal(w) && path.Clean(w) != "." }),
	"django":  func(w string) (string, bool) { return "*.management.commands." + w, true },
}

func keep(test func(string) bool) filter {
	return func(w string) (string, bool) { return w, test(w) }
}

// isRemote reports whether a copying program takes w for host:path or a URL.
func isRemote(w string) bool {
	i := strings.IndexAny(w, ":/")
	return i > 0 && w[i] == ':'
}

// isLoopback reports whether a URL, with or without its scheme, names this machine.
func isLoopback(url string) bool {
	if scheme, rest, ok := strings.Cut(url, "://"); ok && !strings.ContainsAny(scheme, "/?#") {
		url = rest
	}
	if end := strings.IndexAny(url, `/?#\`); end >= 0 {
		url = url[:end]
	}
	host := url[strings.LastIndexByte(url, '@')+1:]
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') && host != "::1" {
		if host = host[:colon]; host == "" {
			return true // HTTPie's :3000
		}
	}
	if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return addr.IsLoopback() || addr.IsUnspecified()
	}
	return match("localhost", host) || match("*.localhost", host)
}

var harmlessDevices = strings.Fields("null zero full random urandom std* tty* fd/* pts/* shm/* tcp/* udp/*")

// isDevice reports whether w names a device that holds data.
func isDevice(w string) bool {
	name, ok := strings.CutPrefix(path.Clean(w), "/dev/")
	return ok && !matchAny(harmlessDevices, name)
}

// attachment returns the file in an HTTP client's @file, name=@file, name@file or name=<file.
func attachment(w string) (string, bool) {
	i := strings.IndexAny(w, "@=")
	if i < 0 || strings.ContainsAny(w[:i], `{"/ `) {
		return "", false
	}
	if w[i] == '=' {
		if i++; i == len(w) || w[i] != '@' && w[i] != '<' {
			return "", false
		}
	}
	name, _, _ := strings.Cut(w[i+1:], ";")
	return name, name != ""
}

func fileURL(w string) (string, bool) {
	for _, scheme := range [...]string{"file://", "fileb://"} {
		if name, ok := strings.CutPrefix(w, scheme); ok {
			return name, true
		}
	}
	return "", false
}

// downloadName returns the name under which a URL is saved.
func downloadName(url string) (string, bool) {
	url, _, _ = strings.Cut(url, "?")
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	name := baseName(url)
	return name, name != "" && name != url
}

// repository returns the OWNER/NAME in an API path or a web address. It drops
// gh's placeholders, which stand for the project's own.
func repository(w string) (string, bool) {
	_, rest, ok := strings.Cut("/"+w, "/repos/")
	if !ok {
		if rest, ok = strings.CutPrefix(w, "https://"); ok {
			_, rest, ok = strings.Cut(rest, "/")
		}
	}
	parts := strings.SplitN(rest, "/", 3)
	if !ok || len(parts) < 2 || strings.ContainsAny(parts[0], "{:") {
		return "", false
	}
	return parts[0] + "/" + parts[1], true
}

// socatAddress selects what socat's addresses of some kinds name: KIND:NAME,OPTIONS.
func socatAddress(kinds ...string) filter {
	return func(w string) (string, bool) {
		kind, rest, _ := strings.Cut(w, ":")
		name, _, _ := strings.Cut(rest, ",")
		return name, matchAny(kinds, kind)
	}
}

// mountSource returns the host's path in a container's writable bind mount.
func mountSource(w string) (string, bool) {
	if strings.HasSuffix(w, ":ro") || strings.Contains(w, "readonly") {
		return "", false
	}
	for option := range strings.SplitSeq(w, ",") {
		if key, value, _ := strings.Cut(option, "="); key == "source" || key == "src" {
			return value, true
		}
	}
	source, _, ok := strings.Cut(w, ":")
	return source, ok
}
