package prompt

// MentionText is the prompt of every task on a person's pull request. What each is for comes as its feedback.
const MentionText = "Do what is asked below, and no more: the pull request is theirs. If it is a question, answer it and change no file."
