# Analyses video. comstar brings no such server:
# set the variable to the URL of yours, or replace streamable_http with its command.
# Not run.
id: media_video_analyze
slow: true
streamable_http:
  url: ${MEDIA_VIDEO_ANALYZE_URL}
