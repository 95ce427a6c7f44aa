package loop

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Class is a kind of error. Its value is its code.
type Class int

// The classes of error.
const (
	Unknown    Class = iota // stop and alert
	Timeout                 // retry twice with back-off, then ask
	Auth                    // stop and alert
	Rate                    // wait, retry twice, then ask
	Unreadable              // retry once, then skip and log
)

var classNames = []string{"unknown", "timeout", "auth", "rate", "parse"}

func (c Class) String() string {
	if c < Unknown || c > Unreadable {
		c = Unknown
	}
	return classNames[c]
}

// MarshalText returns the class's name.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads a class's name.
func (c *Class) UnmarshalText(text []byte) error {
	i := slices.Index(classNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("%q is not a class of error: want one of %s", text, strings.Join(classNames, ", "))
	}
	*c = Class(i)
	return nil
}

// An Error is an error with its class.
type Error struct {
	Class Class
	Err   error
	// RetryAfter is how long a rate limit lasts. Zero means that it is not known.
	RetryAfter time.Duration
	// NoEffect reports that the step surely changed nothing, so that it can be
	// retried even if it is not repeatable. A rate limit implies that.
	NoEffect bool
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s error (code %d)", e.Class, int(e.Class))
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }

// Classify returns the [Error] in err's chain, or else classes err by its type.
func Classify(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	var timeout interface{ Timeout() bool }
	class := Unknown
	switch {
	case errors.As(err, &timeout) && timeout.Timeout():
		class = Timeout
	case errors.Is(err, fs.ErrPermission):
		class = Auth
	case is[*json.SyntaxError](err), is[*json.UnmarshalTypeError](err), is[*strconv.NumError](err), is[*time.ParseError](err):
		class = Unreadable
	}
	return &Error{Class: class, Err: err}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// HTTPError returns the [Error] that a response received at now stands for, or
// nil if its status is below 400.
func HTTPError(resp *http.Response, now time.Time) error {
	status := resp.StatusCode
	if status < http.StatusBadRequest {
		return nil
	}
	e := &Error{Err: fmt.Errorf("HTTP %d %s", status, http.StatusText(status)), RetryAfter: retryAfter(resp.Header.Get("Retry-After"), now)}
	switch {
	case status == http.StatusTooManyRequests, e.RetryAfter > 0 && (status == http.StatusServiceUnavailable || status == http.StatusForbidden):
		e.Class = Rate
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusProxyAuthRequired:
		e.Class = Auth
	case status == http.StatusRequestTimeout, status == http.StatusGatewayTimeout:
		e.Class = Timeout
	}
	return e
}

// retryAfter reads a number of seconds or a date. "At once" is a millisecond,
// since zero means that the header said nothing.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(strings.TrimSpace(header), 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return max(time.Duration(seconds)*time.Second, time.Millisecond)
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(date.Sub(now), time.Millisecond)
	}
	return 0
}
