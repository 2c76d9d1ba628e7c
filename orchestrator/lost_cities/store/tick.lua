-- Advance the arena time, which runs only while every server is seen to be responsive.
local clock, replicas = KEYS[1], KEYS[2]
local replica, what, own_channel = ARGV[1], ARGV[2], ARGV[4]
local slack, outage, grace, forget = unpack(cjson.decode(ARGV[3]))

local time = redis.call("TIME")
local real = time[1] * 1000 + math.floor(time[2] / 1000)
local saved = redis.call("HMGET", clock, "now", "real", "held_until")
local now, last, held_until = tonumber(saved[1]) or 1, tonumber(saved[2]), tonumber(saved[3]) or 0

local quietest = tonumber(redis.call("ZRANGE", replicas, 0, 0, "WITHSCORES")[2])
if last and quietest and what ~= "hold" then
  now = now + math.max(0, math.min(real, quietest + slack) - math.max(last, held_until))
end

-- Bots may have lost their connections, so leave them time to make new ones.
local own_last = tonumber(redis.call("ZSCORE", replicas, replica))
local returning = last and real - (own_last or 0) > outage
held_until = math.min(held_until, real + grace) -- in case the wall clock was set back
if returning or what ~= "stay" then held_until = real + grace end

-- The first write decides whether a full Redis runs the script at all.
redis.call("HSET", clock, "now", now, "real", real, "held_until", held_until)
redis.call("ZREMRANGEBYSCORE", replicas, "-inf", real - forget)
redis.call("ZREMRANGEBYSCORE", replicas, real + forget, "+inf")
if what == "leave" then
  redis.call("ZREM", replicas, replica)
else
  redis.call("ZADD", replicas, real, replica)
end
redis.call("PUBLISH", own_channel, "")
return now
