package models

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/loop"
	"github.com/belay-dev/belay/internal/remote"
)

// A failure is an error as a client is told it.
type failure struct {
	status  int
	message string
	// code is a rule's id, or the provider's own code.
	code string
	// approval is the id of the ask that a person can approve.
	approval string
	// cause is set if a provider failed in a way that another might not.
	cause      *loop.Error
	retryAfter string
}

func (f *failure) Error() string { return f.message }

// refused returns the failure for a verdict that does not let a request through.
func refused(v action.Verdict) *failure {
	f := &failure{status: http.StatusForbidden, message: v.Explain(), code: v.Findings[0].Rule}
	if v.Answer == action.Ask {
		f.approval = v.ID
		f.message += "\nTo send it once, the person runs `belay approve " + v.ID + "`; then repeat the request."
	}
	return f
}

// errorTypes are Anthropic's words for a status. OpenAI's clients go by the status alone.
var errorTypes = map[int]string{
	http.StatusBadRequest:            "invalid_request_error",
	http.StatusUnauthorized:          "authentication_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusGatewayTimeout:        "timeout_error",
	529:                              "overloaded_error",
}

// body words the failure in the format of the request.
func (f *failure) body(r *http.Request) object {
	detail := object{"type": cmp.Or(errorTypes[f.status], "api_error"), "message": f.message}
	if strings.HasPrefix(r.URL.Path, "/v1/messages") || r.URL.Path == listPath && r.Header.Get("Anthropic-Version") != "" {
		return object{"type": "error", "error": detail}
	}
	if detail["param"], detail["code"] = nil, nil; f.code != "" {
		detail["code"] = f.code
	}
	return object{"error": detail}
}

func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if refusal, ok := errors.AsType[*remote.Error](err); ok {
		return failf(refusal.Status, "%s", refusal.Message)
	}
	return failf(http.StatusInternalServerError, "%v", err)
}

// Refuse answers a request with an error in its own format.
func (*Door) Refuse(w http.ResponseWriter, r *http.Request, err error) {
	f := failureOf(err)
	if f.approval != "" {
		w.Header().Set("Belay-Approval", f.approval)
	}
	if f.retryAfter != "" {
		w.Header().Set("Retry-After", f.retryAfter)
	}
	if f.status == http.StatusForbidden || f.cause != nil && f.cause.Class == loop.Auth {
		w.Header().Set("X-Should-Retry", "false") // both official clients obey it
	}
	reply(w, f.status, f.body(r))
}
