-- Sends the prepared requests in turn, and checks every reply against what its id should hold.
-- The file has a line of tokens to take in turn, the headers, an empty line, then a line for each
-- request: body, tab, expected texts.
local threads = {}
local requests, expected, last = {}, {}, 0
wrong = 0

function setup(thread)
  threads[#threads + 1] = thread
end

function init(args)
  local headers, in_headers = {}, true
  local lines, tokens = io.lines(args[1]), {}
  for token in lines():gmatch("[^\t]+") do tokens[#tokens + 1] = token end
  for line in lines do
    if line == "" then
      in_headers = false
    elseif in_headers then
      local name, value = line:match("^(.-): (.*)$")
      headers[name] = value
    else
      local fields = {}
      for field in line:gmatch("[^\t]+") do fields[#fields + 1] = field end
      if #tokens > 0 then headers.authorization = "Bearer " .. tokens[#requests % #tokens + 1] end
      requests[#requests + 1] = wrk.format("POST", nil, headers, table.remove(fields, 1))
      expected[#requests] = fields
    end
  end
end

function request()
  last = last % #requests + 1
  return requests[last]
end

local function is_right(status, body)
  -- The id is near one end, and searching a long reply for it would slow the load.
  local tail = #body > 1000 and not body:sub(1, 100):find('"id":', 1, true)
  local at = status == 200 and body:find('"id":', tail and -100 or 1, true)
  local texts = at and expected[tonumber(body:sub(at + 5, at + 12):match("^%d+") or 0)]
  if not texts then return false end
  for _, text in ipairs(texts) do
    if not body:find(text, 1, true) then return false end
  end
  return true
end

function response(status, _, body)
  if not is_right(status, body or "") then wrong = wrong + 1 end
end

function done(summary, latency)
  io.write(string.format('\n{"rate":%f,"p99":%f,"wrong":%d}\n',
    summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, threads[1]:get("wrong")))
end
