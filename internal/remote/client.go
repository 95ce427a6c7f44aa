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
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/wire"
)

// A Client calls the daemon.
type Client struct {
	http *http.Client
	base string
	// token is the agent's bearer token, if it has one.
	token string
}

const (
	// idleConns is how many connections a client keeps for calls made side by side.
	idleConns = 16
	// idleTime is under the time after which the daemon closes a TCP connection.
	idleTime = time.Minute
)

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

// Network returns a client for the daemon at a URL, which acts as the token's agent.
func Network(address, token string) (*Client, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("%q is not an http or https URL", address)
	case u.Scheme == "http" && !config.Loopback(u.Hostname()):
		return nil, fmt.Errorf("%s would send the token unencrypted; use https", address)
	case strings.TrimSpace(token) == "":
		return nil, errors.New("the token is empty; `belay token create AGENT` makes one")
	}
	client := &http.Client{
		Transport:     &http.Transport{MaxIdleConnsPerHost: idleConns, IdleConnTimeout: idleTime},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Client{base: strings.TrimSuffix(address, "/"), token: strings.TrimSpace(token), http: client}, nil
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.http.CloseIdleConnections() }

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
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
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
