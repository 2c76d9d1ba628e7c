-- Apply a batch of game writes, each only if the game is as its writer last saw it.
-- Returns the arena time and one byte a write: "1" if it is stored, "0" if not.
local clock, deadlines = KEYS[1], KEYS[2]
local batch, channel_prefix, own_channel = ARGV[1], ARGV[2], ARGV[3]
local max_clock_lag = tonumber(ARGV[4])

local call = redis.call
local ABSENT = string.rep("\0", 8)
local now = tonumber(call("HGET", clock, "now")) or 0
local stored, news = {}, {}

local function guards_hold(guards)
  for _, guard in ipairs(guards) do
    local value = tonumber(call(unpack(guard, 3)))
    if not value or value < guard[1] or value > guard[2] then return false end
  end
  return true
end

local position = 1
while position <= #batch do
  local expected, stamp, started, due, ttl, key_size, audience_size, extra_size, value_size, at =
    struct.unpack("<c8c8ddI4I4I4I4I4", batch, position)
  local key = string.sub(batch, at, at + key_size - 1)
  local audience_at = at + key_size
  local extra_at = audience_at + audience_size
  local value_at = extra_at + extra_size
  position = value_at + value_size

  local extra = extra_size > 0 and cjson.decode(string.sub(batch, extra_at, value_at - 1))
  local found = call("GETRANGE", key, 1, 8)
  if found == "" then found = ABSENT end
  -- A writer that was frozen must not start an opponent's clock in the past.
  local timely = started < 0 or now - started <= max_clock_lag

  if found == stamp then
    stored[#stored + 1] = "1" -- a resent batch, whose first reply was lost
  elseif found == expected and timely and (not extra or guards_hold(extra[1])) then
    local value = "\1" .. stamp .. string.sub(batch, value_at, position - 1)
    if value_size == 0 then
      call("DEL", key)
    elseif ttl > 0 then
      call("SET", key, value, "EX", ttl)
    else
      call("SET", key, value)
    end
    if due > 0 then call("ZADD", deadlines, due, key) end
    if extra then
      for _, command in ipairs(extra[2]) do call(unpack(command)) end
    end
    if audience_size > 0 then news[#news + 1] = string.sub(batch, at, extra_at - 1) end
    stored[#stored + 1] = "1"
  else
    stored[#stored + 1] = "0"
  end
end

if #news > 0 then
  for _, channel in ipairs(call("PUBSUB", "CHANNELS", channel_prefix .. "*")) do
    if channel ~= own_channel then call("PUBLISH", channel, table.concat(news, "\n")) end
  end
end
return { now, table.concat(stored) }
