-- For wrk: one signed webhook again and again, each time under a new delivery id.
-- Its arguments are the payload's file, its signature, and a prefix for the ids.
local head, tail
local sent = 0

function init(args)
  head, tail = wrk.format("POST", nil, {
    ["Content-Type"] = "application/json",
    ["X-GitHub-Event"] = "issue_comment",
    ["X-GitHub-Delivery"] = args[3] .. "-SERIAL",
    ["X-Hub-Signature-256"] = args[2],
  }, io.open(args[1]):read("*a")):match("(.-)SERIAL(.*)")
end

function request()
  sent = sent + 1
  return head .. sent .. tail
end
