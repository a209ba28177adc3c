"""Does for the test what Home Assistant's REST API cannot: furnishes areas, and uses tools as a conversation agent would."""

from homeassistant.components.http import KEY_HASS, HomeAssistantView
from homeassistant.const import EntityCategory
from homeassistant.helpers import area_registry, device_registry, entity_registry, llm

ROOMS = {
    "Study": ["light.office_rgbw_lights"],
    "Kitchen": ["light.living_room_rgbww_lights", "climate.ecobee"],
    "Living Room": ["light.bed_light", "light.ceiling_lights", "light.kitchen_lights", "climate.hvac"],
    "Shed": ["light.entrance_color_white_lights", "light.dead", "climate.coarse"],
}


async def async_setup(hass, config):
    hass.http.register_view(Furnish)
    hass.http.register_view(Tools)
    return True


class Furnish(HomeAssistantView):
    url = "/api/probe/furnish"
    name = "api:probe:furnish"

    async def post(self, request):
        areas = area_registry.async_get(request.app[KEY_HASS])
        devices = device_registry.async_get(request.app[KEY_HASS])
        entities = entity_registry.async_get(request.app[KEY_HASS])
        for area in list(areas.async_list_areas()):
            areas.async_delete(area.id)
        areas.async_update(areas.async_create("Kitchen").id, name="Study")
        areas.async_create("Living Room", aliases={"lounge"})
        for name, members in ROOMS.items():
            area = areas.async_get_or_create(name)
            for member in members:
                device = entities.async_get(member).device_id
                if device:
                    devices.async_update_device(device, area_id=area.id)
                else:
                    entities.async_update_entity(member, area_id=area.id)
        entities.async_update_entity("light.ceiling_lights", hidden_by=entity_registry.RegistryEntryHider.USER)
        entities.async_update_entity("light.kitchen_lights", entity_category=EntityCategory.CONFIG)
        entities.async_remove("alarm_control_panel.security")  # the demo's exit delay is too short to rely on
        return self.json({})


class Tools(HomeAssistantView):
    url = "/api/probe/tools"
    name = "api:probe:tools"

    async def post(self, request):
        hass, asked = request.app[KEY_HASS], await request.json()
        server = next(api for api in llm.async_get_apis(hass) if api.id.startswith("mcp"))
        api = await llm.async_get_api(hass, server.id, llm.LLMContext("probe", None, "en", "conversation", None))
        if "tool" not in asked:
            return self.json([tool.name for tool in api.tools])
        tool = next(tool for tool in api.tools if tool.name == asked["tool"])
        result = await api.async_call_tool(llm.ToolInput(tool.name, tool.parameters(asked["arguments"])))
        return self.json({"error": result.error, **result.data})
