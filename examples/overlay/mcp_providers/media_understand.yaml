# Describes pictures and other media. comstar brings no such server:
# set the variable to the URL of yours, or replace streamable_http with its command.
# Not run.
id: media_understand
slow: true
streamable_http:
  url: ${MEDIA_UNDERSTAND_URL}
