# Turns recordings into text. comstar brings no such server:
# set the variable to the URL of yours, or replace streamable_http with its command.
# Not run.
id: media_audio_transcribe
slow: true
streamable_http:
  url: ${MEDIA_AUDIO_TRANSCRIBE_URL}
