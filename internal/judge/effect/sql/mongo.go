package sql

import (
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// Mongo returns what a script for MongoDB's shell would do.
func Mongo(text string) []action.Effect {
	var effects []action.Effect
	ts := lexJS(text)
	for i, t := range ts {
		if ts.at(i-1).is(".") && ts.at(i+1).is("(") {
			effects = append(effects, mongoCall(t.text, collection(ts[:i-1]), ts[i+2:])...)
		} else if ts.at(i-1).is("[") && ts.at(i+1).is("]") && ts.at(i+2).is("(") {
			effects = append(effects, mongoCall(t.text, collection(ts[:i-1]), ts[i+3:])...)
		}
	}
	if len(effects) == 0 && len(ts) > 0 {
		return []action.Effect{{Op: action.Fetch}}
	}
	return unique(effects)
}

// collection names what ts ends in: db.users, db["users"] or db.getCollection("users").
func collection(ts tokens) string {
	last := len(ts) - 1
	if ts.at(last).is(")", "]") {
		last--
	}
	if ts.at(last).kind == mark {
		return ""
	}
	return action.Clip(ts.at(last).text, maxTarget)
}

func mongoCall(method, target string, args tokens) []action.Effect {
	e := action.Effect{Op: action.Update, Target: target}
	everything := args.at(0).is(")") || args.at(0).is("{") && args.at(1).is("}")
	switch method {
	case "dropDatabase":
		e = destroy(target, "drop the database and everything in it")
	case "drop", "dropCollection":
		e = destroy(target, "drop the collection and everything in it")
	case "dropUser", "dropAllUsers", "dropRole", "dropAllRoles":
		e = destroy(target, "drop users or roles")
	case "shutdownServer":
		e = destroy(target, "stop the server")
	case "deleteMany", "remove":
		e = destroy(target, "delete every document that matches")
		if everything {
			e.What = "delete every document in the collection"
		} else if args.at(1).text == "_id" && (args.at(3).kind == literal || args.at(3).is("objectid")) {
			return mongoCall("deleteOne", target, args)
		}
	case "deleteOne", "findOneAndDelete":
		e.Op, e.Count, e.What = action.Remove, 1, "delete one document"
	case "dropIndex", "dropIndexes":
		e.Op, e.Count, e.What = action.Remove, 1, "drop indexes"
	case "updateMany":
		if everything {
			e = destroy(target, "overwrite a field in every document of the collection")
		}
	case "runCommand", "adminCommand":
		if command := args.skip("{").at(0).text; command == "delete" {
			return mongoCall("deleteMany", target, nil)
		} else if strings.HasPrefix(command, "drop") {
			return mongoCall(command, target, nil)
		}
		e.Op = action.Fetch
	case "insert", "insertOne", "insertMany", "update", "updateOne", "replaceOne", "findOneAndUpdate", "findOneAndReplace",
		"findAndModify", "bulkWrite", "save", "createIndex", "createCollection", "createUser", "renameCollection":
	case "find", "findOne", "aggregate", "count", "countDocuments", "distinct":
		e.Op = action.Fetch
	default:
		return nil
	}
	return []action.Effect{e}
}

func lexJS(s string) tokens {
	var ts tokens
	for len(s) > 0 {
		t, n := token{}, 1
		switch c := s[0]; {
		case c <= ' ':
		case strings.HasPrefix(s, "//"):
			n = upTo(s, "\n")
		case strings.HasPrefix(s, "/*"):
			n = sqlite.comment(s)
		case c == '"' || c == '\'' || c == '`':
			t, n = quoted(literal, s, true)
		case c == '/' && ts.at(len(ts)-1).is(":", "(", ",", "="):
			t, n = quoted(name, s, true)
		case c >= '0' && c <= '9':
			n = wordEnd(s, 0)
			t = token{literal, s[:n]}
		case wordEnd(s, 0) > 0:
			n = wordEnd(s, 0)
			t = token{word, s[:n]}
		default:
			t = token{mark, s[:1]}
		}
		if t.kind != 0 {
			ts = append(ts, t)
		}
		s = s[n:]
	}
	return ts
}
