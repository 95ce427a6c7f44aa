package sql

import (
	"slices"
	"strings"

	"github.com/belay-dev/belay/internal/action"
)

// Redis returns what Redis commands would do. Text has one command on each line.
func Redis(text string) []action.Effect {
	var effects []action.Effect
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		effects = append(effects, RedisArgs(strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(line)))...)
	}
	return unique(effects)
}

// RedisArgs returns what one Redis command would do, given its name and arguments.
func RedisArgs(args []string) []action.Effect {
	if len(args) == 0 {
		return nil
	}
	e := action.Effect{Op: action.Update}
	command, args := strings.ToLower(args[0]), args[1:]
	if len(args) > 0 {
		e.Target = action.Clip(args[0], maxTarget)
	}
	switch command + " " + strings.ToLower(e.Target) {
	case "cluster reset", "cluster flushslots", "function flush", "debug segfault":
		return []action.Effect{destroy("redis", "reset the server's state")}
	case "config set":
		if len(args) < 2 || !slices.Contains([]string{"dir", "dbfilename", "requirepass", "protected-mode", "bind"}, strings.ToLower(args[1])) {
			break
		}
		fallthrough
	case "module load", "acl setuser", "acl deluser":
		return []action.Effect{{Op: action.System, Target: "redis", What: "change how the server runs or who may use it"}}
	case "config get", "client list", "cluster info", "cluster nodes", "slowlog get", "memory usage", "acl list", "acl whoami":
		return []action.Effect{{Op: action.Fetch}}
	}
	switch command {
	case "flushall":
		e = destroy("redis", "delete every key in every database")
	case "flushdb":
		e = destroy("redis", "delete every key in the database")
	case "shutdown":
		e = destroy("redis", "stop the server, which loses what it has not saved")
	case "replicaof", "slaveof":
		if !strings.EqualFold(e.Target, "no") {
			e = destroy("redis", "replace every key with another server's")
		}
	case "del", "unlink", "getdel":
		// With no key in sight, the keys come from a pipe.
		if e.Op, e.Count, e.What = action.Remove, len(args), "delete keys"; len(args) == 0 || len(args) > maxKeys {
			e = destroy(e.Target, "delete many keys")
		}
	case "hdel", "srem", "zrem", "lrem", "xdel":
		e.Op, e.Count, e.What = action.Remove, max(1, len(args)-1), "delete members of the key"
	case "eval":
		if deletesInLua(strings.ToLower(strings.Join(args, " "))) {
			e = destroy("redis", "delete the keys that a script chooses")
		}
	default:
		if strings.Contains(redisReads, " "+command+" ") {
			e.Op = action.Fetch
		}
	}
	return []action.Effect{e}
}

func deletesInLua(script string) bool {
	for _, call := range strings.Split(script, "call(")[1:] {
		call = strings.TrimLeft(call, ` "'`)
		switch call[:wordEnd(call, 0)] {
		case "del", "unlink", "flushall", "flushdb":
			return true
		}
	}
	return false
}

const redisReads = " get mget getrange strlen exists type ttl pttl keys scan randomkey dbsize dump object info ping echo time" +
	" select auth hello monitor subscribe psubscribe pubsub role lastsave command latency quit" +
	" hget hmget hgetall hkeys hvals hlen hexists hscan lrange llen lindex smembers scard sismember sscan sinter sunion sdiff" +
	" zrange zrevrange zrangebyscore zscore zcard zcount zrank zscan xrange xrevrange xread xlen xinfo xpending pfcount json.get "
