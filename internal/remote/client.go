// Package remote is the daemon's HTTP API as its callers see it: the routes,
// with the types that they take and give, and a client for them.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"

	"github.com/belay-dev/belay/internal/wire"
)

// A Client calls the daemon.
type Client struct {
	http *http.Client
	base string
}

// idleConns is how many connections a client keeps for calls made side by side.
const idleConns = 16

// ErrNotRunning means that no daemon runs, and the client was not to start one.
var ErrNotRunning = errors.New("the daemon is not running")

// Local returns a client for this user's daemon. With start set, it starts the
// daemon if none runs.
func Local(places wire.Places, start bool) *Client {
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		running := func() bool {
			if err = places.CheckSockets(); err == nil {
				conn, err = new(net.Dialer).DialContext(ctx, "unix", places.APISocket())
			}
			return err == nil
		}
		switch {
		case running():
		case !start:
			return nil, ErrNotRunning
		default:
			if err := wire.Start(places, os.Getenv, running); err != nil {
				return nil, fmt.Errorf("the daemon cannot start: %w", err)
			}
			if conn == nil {
				running()
			}
		}
		return conn, err
	}
	return &Client{base: "http://localhost", http: &http.Client{Transport: &http.Transport{DialContext: dial, MaxIdleConnsPerHost: idleConns}}}
}

// An Error is the daemon's refusal of a request.
type Error struct {
	// Status is the HTTP status.
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Call calls the route.
func (r Route[In, Out]) Call(ctx context.Context, c *Client, in In) (out Out, err error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // a person reads a call's input as it is sent
	if err := encoder.Encode(in); err != nil {
		return out, err
	}
	body := encoded.Bytes()
	address := c.base + r.Path
	if r.Method == http.MethodGet {
		var fields map[string]string
		if err := json.Unmarshal(body, &fields); err != nil {
			return out, err
		}
		query := url.Values{}
		for name, value := range fields {
			query.Set(name, value)
		}
		address, body = address+"?"+query.Encode(), nil
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return out, failed.Err
	}
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return out, err
	}
	if response.StatusCode != http.StatusOK {
		refusal := &Error{Status: response.StatusCode}
		if json.Unmarshal(body, refusal) != nil || refusal.Message == "" {
			refusal.Message = "the daemon answered " + response.Status + "; if Belay was upgraded, run `belay shutdown`"
		}
		return out, refusal
	}
	err = json.Unmarshal(body, &out)
	return out, err
}
