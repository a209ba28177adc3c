# Home Assistant's own "Model Context Protocol Server" integration.
# Not run: a remote server with a bearer token is tested only with a stand-in.
id: home_assistant
required_env: [HOME_ASSISTANT_URL, HOME_ASSISTANT_TOKEN]
streamable_http:
  url: ${HOME_ASSISTANT_URL}/api/mcp
  headers:
    Authorization: Bearer ${HOME_ASSISTANT_TOKEN}
