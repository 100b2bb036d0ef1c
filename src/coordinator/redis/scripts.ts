// What a cluster keeps in Redis, and the Lua that changes it atomically. Every key begins with PREFIX.
//
//   meta            hash        secret (a check value), since, revision, purged, bytes
//   members         sorted set  each coordinator's membership, by when it lapses
//   code:CODE       hash        head and tenure (JSON), revision; while held, member; while in the list, order
//   held:MEMBER     set         the codes that it holds
//   vacant          sorted set  the other codes, by when they were vacated
//   changes         sorted set  codes that are or were in the list, by their latest revision
//   presence:ID     hash        an account's presence (JSON), by "MEMBER SESSION"
//   present:MEMBER  set         its entries there, as "SESSION ID"
//   limit:NAME:KEY  hash        a token bucket, which expires once it would be full
//   matchmaker      hash        leader (a membership) and term
//   relays          sorted set  relays' ids, by when they lapse; relay:ID has each one's announcement
//
// Lapses are timed by Redis's own clock, so that coordinators need not agree on one.

import { MAX_RELAYS } from "../relays/directory.ts";
import { MAX_STORED_BYTES, MAX_VACANT_RECORDS, VACANT_LIFETIME_MS } from "../store.ts";

/** Its number is the version of this layout, and of the messages between coordinators. */
export const PREFIX = "lockstride:1:";
/** A coordinator that has not been heard for this long loses what it holds. */
export const MEMBERSHIP_MS = 6000;
/** Redis serves nobody else during a script, so none takes on more records than this. */
export const BATCH = 200;

const COMMON = `
local P = "${PREFIX}"
local meta, members = P .. "meta", P .. "members"
local clock = redis.call("TIME")
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
`;

/** A Redis that has lost its data knows no member, which is how the loss is noticed. */
const AS_MEMBER = `${COMMON}
local member = ARGV[1]
if not redis.call("ZSCORE", members, member) then
  return redis.error_reply("it has lost its data, or has not heard from this coordinator for too long")
end
`;

const RECORDS = `
local function sizeOf(key)
  return redis.call("HSTRLEN", key, "head") + redis.call("HSTRLEN", key, "tenure")
end

local function evict(time, neededBytes)
  for _ = 1, ${BATCH} do
    local code, since = unpack(redis.call("ZRANGE", P .. "vacant", 0, 0, "WITHSCORES"))
    if not code then return end
    local isCrowded = redis.call("ZCARD", P .. "vacant") > ${MAX_VACANT_RECORDS}
      or redis.call("HINCRBY", meta, "bytes", 0) + neededBytes > ${MAX_STORED_BYTES}
    if not isCrowded and time - since <= ${VACANT_LIFETIME_MS} then return end
    local changedAt = tonumber(redis.call("ZSCORE", P .. "changes", code)) or 0
    if changedAt > redis.call("HINCRBY", meta, "purged", 0) then redis.call("HSET", meta, "purged", changedAt) end
    redis.call("HINCRBY", meta, "bytes", 0 - sizeOf(P .. "code:" .. code))
    redis.call("DEL", P .. "code:" .. code)
    redis.call("ZREM", P .. "vacant", code)
    redis.call("ZREM", P .. "changes", code)
  end
end

-- The state is "listed", "held", or the time since when the code is vacant.
local function write(code, head, tenure, state)
  local key = P .. "code:" .. code
  local holder, order = unpack(redis.call("HMGET", key, "member", "order"))
  local revision = redis.call("HINCRBY", meta, "revision", 1)
  redis.call("HINCRBY", meta, "bytes", #head + #tenure - sizeOf(key))
  redis.call("DEL", key)
  redis.call("HSET", key, "head", head, "tenure", tenure, "revision", revision)
  if holder then redis.call("SREM", P .. "held:" .. holder, code) end
  if state == "listed" then redis.call("HSET", key, "order", order or revision) end
  if state == "listed" or order then redis.call("ZADD", P .. "changes", revision, code) end
  if state == "listed" or state == "held" then
    redis.call("HSET", key, "member", member)
    redis.call("SADD", P .. "held:" .. member, code)
    redis.call("ZREM", P .. "vacant", code)
  else
    redis.call("ZADD", P .. "vacant", state, code)
  end
end
`;

export const SCRIPTS = {
  /** Returns the age of the data, or -1 if a living member has another secret. */
  join: `${COMMON}
local member, secret = ARGV[1], ARGV[2]
if redis.call("ZCOUNT", members, now, "+inf") > 0 and redis.call("HGET", meta, "secret") ~= secret then return -1 end
redis.call("HSET", meta, "secret", secret)
redis.call("HSETNX", meta, "since", now)
redis.call("ZADD", members, now + ${MEMBERSHIP_MS}, member)
return math.max(0, now - redis.call("HGET", meta, "since"))`,

  leave: `${AS_MEMBER}
redis.call("ZADD", members, 0, member)`,

  /** Renews the membership, and clears up after one that has lapsed. Returns 1 if there may be more to clear. */
  beat: `${AS_MEMBER}${RECORDS}
local time = ARGV[2]
redis.call("ZADD", members, now + ${MEMBERSHIP_MS}, member)
evict(time, 0)
local lapsed = redis.call("ZRANGEBYSCORE", members, 0, now, "LIMIT", 0, 1)[1]
if not lapsed then return 0 end
for _, code in ipairs(redis.call("SPOP", P .. "held:" .. lapsed, ${BATCH})) do
  local head = redis.call("HGET", P .. "code:" .. code, "head")
  if head then write(code, head, '{"state":"orphaned","since":' .. time .. "}", time) end
end
for _, entry in ipairs(redis.call("SPOP", P .. "present:" .. lapsed, ${BATCH})) do
  local session, account = string.match(entry, "^(%S+) (.*)$")
  redis.call("HDEL", P .. "presence:" .. account, lapsed .. " " .. session)
end
if redis.call("EXISTS", P .. "held:" .. lapsed, P .. "present:" .. lapsed) == 0 then redis.call("ZREM", members, lapsed) end
return 1`,

  read: `${AS_MEMBER}
return redis.call("HMGET", P .. "code:" .. ARGV[2], "head", "tenure", "revision")`,

  replace: `${AS_MEMBER}${RECORDS}
local code, expected, head, tenure, state, time = unpack(ARGV, 2)
local key = P .. "code:" .. code
local growth = #head + #tenure - sizeOf(key)
evict(time, growth)
if (redis.call("HGET", key, "revision") or "") ~= expected then return "changed" end
if growth > 0 and redis.call("HINCRBY", meta, "bytes", 0) + growth > ${MAX_STORED_BYTES} then return "full" end
write(code, head, tenure, state)
return "written"`,

  /** What has happened to the list after a revision: the revision reached, the latest one purged, and the changes. */
  changes: `${AS_MEMBER}
local found = redis.call("ZRANGEBYSCORE", P .. "changes", "(" .. ARGV[2], "+inf", "WITHSCORES", "LIMIT", 0, ${BATCH})
local revision, purged = unpack(redis.call("HMGET", meta, "revision", "purged"))
local changes = {}
for at = 1, #found, 2 do
  local order, tenure = unpack(redis.call("HMGET", P .. "code:" .. found[at], "order", "tenure"))
  changes[#changes + 1] = { found[at], order, order and tenure }
end
return { #changes == ${BATCH} and found[#found] or revision or "0", purged or "0", changes }`,

  /** Without a presence, it removes the session's. */
  setPresence: `${AS_MEMBER}
local session, account, presence = unpack(ARGV, 2)
local key, field = P .. "presence:" .. account, member .. " " .. session
if presence then redis.call("HSET", key, field, presence) else redis.call("HDEL", key, field) end
redis.call(presence and "SADD" or "SREM", P .. "present:" .. member, session .. " " .. account)`,

  presenceOf: `${AS_MEMBER}
local found = {}
for at = 2, #ARGV do
  for _, presence in ipairs(redis.call("HVALS", P .. "presence:" .. ARGV[at])) do found[#found + 1] = presence end
end
return found`,

  /** Takes an amount from a token bucket, as base/token-bucket.ts does. Returns 1 if it was there. */
  take: `${AS_MEMBER}
local key, perSecond, burst, amount = P .. "limit:" .. ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local tokens, filledAt = unpack(redis.call("HMGET", key, "tokens", "at"))
tokens = tokens and math.min(burst, tokens + math.max(0, now - filledAt) * perSecond / 1000) or burst
if tokens < amount then return 0 end
redis.call("HSET", key, "tokens", tokens - amount, "at", now)
redis.call("PEXPIRE", key, math.max(1, math.ceil((burst - tokens + amount) * 1000 / perSecond)))
return 1`,

  /** Takes the matchmaker's post unless a living member has it. Returns the term, its leader, and who is alive. */
  elect: `${AS_MEMBER}
local alive, isAlive = {}, {}
for _, other in ipairs(redis.call("ZRANGE", members, 0, -1)) do
  isAlive[other] = redis.call("PUBSUB", "NUMSUB", ARGV[2] .. other)[2] > 0
  if isAlive[other] then alive[#alive + 1] = other end
end
local term, leader = unpack(redis.call("HMGET", P .. "matchmaker", "term", "leader"))
if not (leader and isAlive[leader]) then
  term, leader = string.format("%d", math.max(now, (term or 0) + 1)), member
  redis.call("HSET", P .. "matchmaker", "term", term, "leader", leader)
end
return { term, leader, alive }`,

  postRelay: `${AS_MEMBER}
local id, text, lifeMs = unpack(ARGV, 2)
redis.call("ZREMRANGEBYSCORE", P .. "relays", 0, now)
if redis.call("ZCARD", P .. "relays") >= ${MAX_RELAYS} and not redis.call("ZSCORE", P .. "relays", id) then return end
redis.call("ZADD", P .. "relays", now + lifeMs, id)
redis.call("SET", P .. "relay:" .. id, text, "PX", lifeMs)`,

  relays: `${AS_MEMBER}
local found = {}
for _, id in ipairs(redis.call("ZRANGEBYSCORE", P .. "relays", now, "+inf")) do
  found[#found + 1] = redis.call("GET", P .. "relay:" .. id) or nil
end
return found`,
};
