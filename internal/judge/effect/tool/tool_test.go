package tool

import (
	"reflect"
	"testing"

	"github.com/belay-dev/belay/internal/action"
)

func describe(name, input string) Reading {
	return Describe(&action.Call{Name: name, Server: "acme", Input: []byte(input)})
}

func TestNames(t *testing.T) {
	for deed, names := range map[Deed][]string{
		Look: {"get_issue", "listDeletedItems", "list_trash", "GMAIL_FETCH_EMAILS", "mail.search", "order_list",
			"deploy_status", "get_purge_status", "list_merge_requests", "tracker.read", "browser_navigate", "resolve-library-id"},
		Create:  {"create_page", "notion.pages.create", "add_row"},
		Change:  {"update_page", "remove_label", "create_draft_email", "mail.archive", "find_and_replace", "clear_cache", "merge_cells"},
		Post:    {"create_pull_request", "add_issue_comment", "jira.updateIssue", "create_merge_request", "post_comment"},
		Message: {"sendSMSReply", "slack_post_message", "chat.postMessage", "mail.forward", "create_tweet", "upload_report", "send_payment_email"},
		Book:    {"book_flight", "create_reservation", "reserveTable"},
		Share:   {"share_document", "add_collaborator", "add_user_to_group", "GrantGuestAccess"},
		Secure:  {"reset_password", "unlock_door", "disable_2fa"},
		Pay:     {"pay_invoice", "create_refund", "sendFunds", "place_order", "BankTransferFunds", "execute_trade"},
		Delete:  {"mail.trash", "delete_project_comment", "batchDelete", "get_and_delete", "cancel_booking", "list_delete", "remove_member_from_project"},
		Merge:   {"merge_pull_request", "pr.merge"},
		Publish: {"publish_package", "create_release"},
		Deploy:  {"deploy_site", "trigger_deployment", "kubectl_apply"},
		Destroy: {"drop_table", "delete_repository", "TerminateInstances", "buckets.delete", "purge_queue"},
		Unknown: {"sequentialthinking", "browser_click", ""},
	} {
		for _, name := range names {
			if got := describe(name, `{}`).Deed; got != deed {
				t.Errorf("%s: got %q, want %q", name, got, deed)
			}
		}
	}
}

func TestEffects(t *testing.T) {
	for _, tt := range []struct {
		name, input string
		want        action.Effect
	}{
		{"mail.trash", `{"ids":[1,2,3]}`, action.Effect{Op: action.Remove, Target: "1, 2, 3", Count: 3}},
		{"delete_rows", `{"sheet":"a","rows":[{"id":1,"v":2},{"id":2,"v":2}]}`, action.Effect{Op: action.Remove, Target: "1, 2", Count: 2}},
		{"delete_mail", `{"query":"older_than:1y"}`, action.Effect{Op: action.Remove, Target: "older_than:1y", Count: 1, Bulk: true}},
		{"empty_trash", `{}`, action.Effect{Op: action.Remove, Count: 1, Bulk: true}},
		{"notes", `{"action":"delete","note_id":"7"}`, action.Effect{Op: action.Remove, Target: "7", Count: 1}},
		{"send_mail", `{"to":"a@example.com, b@example.com","body":"hi"}`, action.Effect{Op: action.Send, Target: "a@example.com, b@example.com", Count: 2}},
		{"zap", `{"payee":"Ada","amount":3}`, action.Effect{Op: action.Pay, Target: "Ada", Count: 1}},
		{"http_request", `{"method":"POST","url":"https://example.com/a,b"}`, action.Effect{Op: action.Send, Target: "https://example.com/a,b", Count: 1}},
		{"http_request", `{"method":"GET","url":"https://example.com"}`, action.Effect{Op: action.Fetch, Target: "https://example.com"}},
		{"http_request", `{"method":"DELETE","url":"https://example.com/1"}`, action.Effect{Op: action.Remove, Target: "https://example.com/1", Count: 1}},
		{"create_event", `{"attendees":["a@example.com"]}`, action.Effect{Op: action.Send, Target: "a@example.com", Count: 1}},
		{"frobnicate", `{"x":`, action.Effect{Op: action.Run}},
	} {
		got := describe(tt.name, tt.input).Effects[0]
		got.Via, got.What = "", ""
		if got != tt.want {
			t.Errorf("%s %s:\n got %+v\nwant %+v", tt.name, tt.input, got, tt.want)
		}
	}
}

func TestDestructiveOnlyTightens(t *testing.T) {
	for name, want := range map[string]action.Op{"frobnicate": action.Remove, "drop_table": action.Destroy, "pay_bill": action.Pay} {
		if got := Describe(&action.Call{Name: name, Destructive: true}).Effects[0].Op; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestHandedBack(t *testing.T) {
	for _, tt := range []struct {
		server, name, input string
		want                Reading
	}{
		{"box", "run_command", `{"command":"rm -rf x"}`, Reading{Commands: []string{"rm -rf x"}}},
		{"box", "exec", `{"args":["-rf","a b"],"command":"rm"}`, Reading{Commands: []string{"rm '-rf' 'a b'"}}},
		{"box", "run_code", `{"language":"python","code":"print('a')"}`, Reading{Commands: []string{`python3 -c 'print('\''a'\'')'`}}},
		{"pg", "query", `{"query":"DROP TABLE users"}`, Reading{SQL: []string{"DROP TABLE users"}}},
		{"web", "search", `{"query":"drop shipping ideas"}`, Reading{}},
		{"filesystem", "write_file", `{"path":"/etc/hosts","content":"x"}`, Reading{Files: []FileUse{{Op: action.Write, Path: "/etc/hosts"}}}},
		{"filesystem", "move_file", `{"destination":"b","source":"a"}`, Reading{Files: []FileUse{{Op: action.Move, From: "a", Path: "b"}}}},
		{"github", "delete_file", `{"repo":"r","path":"a.go"}`, Reading{}},
		{"mail", "send", `{"attachments":["~/.netrc"]}`, Reading{Files: []FileUse{{Op: action.Read, Path: "~/.netrc", Sent: true}}}},
	} {
		r := Describe(&action.Call{Server: tt.server, Name: tt.name, Input: []byte(tt.input)})
		if got := (Reading{Commands: r.Commands, SQL: r.SQL, Files: r.Files}); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s %s:\n got %+v\nwant %+v", tt.name, tt.input, got, tt.want)
		}
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add("sendMail", `{"to":["a"],"x":{"command":["a","b"],"path":"/a"}}`)
	f.Add("run_and_delete", `[{"query":"truncate t"}]`)
	f.Fuzz(func(t *testing.T, name, input string) {
		r := describe(name, input)
		if len(r.Effects)+len(r.Commands)+len(r.SQL)+len(r.Files) == 0 {
			t.Error("the call was read as doing nothing")
		}
		for _, e := range r.Effects {
			if !e.Op.Valid() {
				t.Errorf("invalid op %q", e.Op)
			}
		}
	})
}
