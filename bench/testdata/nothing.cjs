// A Probot app that hears comments and does nothing.
module.exports = (app) => app.on("issue_comment.created", () => {});
