// An ALSA microphone that has been unplugged: it is always ready, and each read fails. It then makes the file $READ_FAILED.
#define PIC
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>

static int nothing(snd_pcm_ioplug_t *io) { return 0; }

static snd_pcm_sframes_t pointer(snd_pcm_ioplug_t *io) { return io->period_size; }

static snd_pcm_sframes_t fail(snd_pcm_ioplug_t *io, const snd_pcm_channel_area_t *areas, snd_pcm_uframes_t offset, snd_pcm_uframes_t size) {
	close(open(getenv("READ_FAILED"), O_CREAT, 0600));
	return -ENODEV;
}

static int release(snd_pcm_ioplug_t *io) {
	close(io->poll_fd);
	free(io);
	return 0;
}

static const snd_pcm_ioplug_callback_t callbacks = {.start = nothing, .stop = nothing, .pointer = pointer, .transfer = fail, .close = release};

SND_PCM_PLUGIN_DEFINE_FUNC(unplugged) {
	snd_pcm_ioplug_t *io = calloc(1, sizeof *io);
	*io = (snd_pcm_ioplug_t){
		.version = SND_PCM_IOPLUG_VERSION, .name = "unplugged", .callback = &callbacks,
		.poll_fd = open("/dev/null", O_RDONLY), .poll_events = POLLIN,
	};
	int err = snd_pcm_ioplug_create(io, name, stream, mode);
	if (err < 0) {
		return err;
	}
	snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_CHANNELS, 2, 2);
	snd_pcm_ioplug_set_param_minmax(io, SND_PCM_IOPLUG_HW_RATE, 48000, 48000);
	*pcmp = io->pcm;
	return 0;
}

SND_PCM_PLUGIN_SYMBOL(unplugged);
