// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/*
 * Two requests to the Raspberry Pi's firmware that Debian's kernel does not make: to read
 * tryboot.txt at the next start only, and to say whether the supply voltage has been low.
 * It loads on any board, and does nothing where there is no such firmware.
 */
#include <linux/module.h>
#include <linux/of.h>
#include <linux/reboot.h>
#include <linux/string.h>
#include <linux/sysfs.h>
#include <soc/bcm2835/raspberrypi-firmware.h>

#define TAG_SET_REBOOT_FLAGS 0x00038064
#define FLAG_TRYBOOT 1

static int ask_firmware(u32 tag, u32 *word)
{
	struct device_node *node = rpi_firmware_find_node();
	struct rpi_firmware *firmware;
	int err;

	if (!node)
		return -ENODEV;
	firmware = rpi_firmware_get(node);
	of_node_put(node);
	if (!firmware)
		return -ENODEV;
	err = rpi_firmware_property(firmware, tag, word, sizeof(*word));
	rpi_firmware_put(firmware);
	return err;
}

/* The argument is that of Raspberry Pi OS: reboot "0 tryboot". */
static int before_restart(struct notifier_block *block, unsigned long action, void *argument)
{
	u32 flags = FLAG_TRYBOOT;
	int err;

	if (action != SYS_RESTART || !argument || strcmp(argument, "0 tryboot"))
		return NOTIFY_DONE;
	err = ask_firmware(TAG_SET_REBOOT_FLAGS, &flags);
	if (err)
		pr_err("comstar: the firmware did not take the tryboot flag: %d\n", err);
	return NOTIFY_DONE;
}

static struct notifier_block restart_notifier = { .notifier_call = before_restart };

static int get_throttled(char *text, const struct kernel_param *parameter)
{
	u32 word = 0; /* a bit that is set here would clear its "since boot" flag */
	int err = ask_firmware(RPI_FIRMWARE_GET_THROTTLED, &word);

	return err ?: sysfs_emit(text, "0x%x\n", word);
}

static const struct kernel_param_ops throttled_ops = { .get = get_throttled };
module_param_cb(throttled, &throttled_ops, NULL, 0444);
MODULE_PARM_DESC(throttled, "Bit 0: under-voltage now. Bit 16: under-voltage since boot.");

static int __init start(void)
{
	return register_reboot_notifier(&restart_notifier);
}
module_init(start);

static void __exit stop(void)
{
	unregister_reboot_notifier(&restart_notifier);
}
module_exit(stop);

MODULE_DESCRIPTION("tryboot and under-voltage on a Raspberry Pi");
MODULE_LICENSE("GPL and additional rights");
