// A Probot app that stores each comment as a BullMQ job. Probot answers once the handler has returned.
const { Queue } = require("bullmq");

module.exports = async (app) => {
  const queue = new Queue("webhooks", {
    connection: { path: process.env.QUEUE_SOCKET, enableOfflineQueue: false, enableAutoPipelining: true },
  });
  await queue.waitUntilReady();

  // The job holds the fields that Sluice keeps, not the whole payload. Its id drops a repeated delivery.
  app.on("issue_comment.created", async ({ id, name, payload }) => {
    const { installation, repository, sender, issue, comment } = payload;
    const event = {
      installation: installation?.id,
      repo: { id: repository.id, owner: repository.owner.login, name: repository.name, defaultBranch: repository.default_branch },
      sender: sender.login,
      at: comment.created_at,
      thread: {
        number: issue.number,
        nodeId: issue.node_id,
        title: issue.title,
        body: issue.body,
        author: issue.user.login,
        labels: issue.labels.map((label) => label.name),
        assignees: issue.assignees.map((user) => user.login),
        open: issue.state === "open",
        url: issue.html_url,
      },
      comment: { id: comment.id, nodeId: comment.node_id, body: comment.body, url: comment.html_url },
    };
    await queue.add(name, event, { jobId: id });
  });
};
