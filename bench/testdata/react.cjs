// A Probot app that checks a commenter's permission and reacts.
module.exports = (app) =>
  app.on("issue_comment.created", async (context) => {
    const { comment, sender } = context.payload;
    if (sender.type === "Bot") return;
    const { repos, reactions } = context.octokit.rest;
    const { data } = await repos.getCollaboratorPermissionLevel(context.repo({ username: sender.login }));
    if (["write", "admin"].includes(data.permission)) {
      await reactions.createForIssueComment(context.repo({ comment_id: comment.id, content: "+1" }));
    }
  });
