// SPDX-License-Identifier: GPL-2.0-or-later
// AMD's GPUs, from files as amdgpu and KFD make them.
#include "plugins/spank/gpus/driver.h"
#include "tests/unit/support.h"

#define CARD "sys/class/drm/renderD128/device/"
#define KFD "sys/class/kfd/kfd/"

static struct gpu_place places[GPU_PLACES_MAX];

static void write_node(int node, int minor, int location)
{
    write_file(KFD "topology/nodes/0/gpu_id", "0\n");
    write_file(arena_printf(&scratch, KFD "topology/nodes/%d/gpu_id", node),
               arena_printf(&scratch, "%d\n", 500 + node));
    write_file(arena_printf(&scratch, KFD "topology/nodes/%d/properties", node),
               arena_printf(&scratch,
                            "simd_count 152\nlocation_id %d\ndomain 0\ndrm_render_minor %d\n",
                            location, minor));
    write_file(arena_printf(&scratch, KFD "topology/nodes/%d/mem_banks/0/properties", node),
               "heap_type 1\nsize_in_bytes 2000\n");
}

static void write_card(void)
{
    write_file(CARD "uevent", "DRIVER=amdgpu\nPCI_ID=1002:74A1\nPCI_SLOT_NAME=0000:05:00.0\n");
    write_file(CARD "vendor", "0x1002\n");
    write_file(CARD "product_name", "\n");
    write_file(CARD "unique_id", "1234abcd\n");
    write_file(CARD "gpu_busy_percent", "100\n");
    write_file(CARD "mem_info_vram_used", "300\n");
    write_file(CARD "mem_info_vram_total", "4000\n");
    write_file(CARD "hwmon/hwmon7/power1_average", "140000000\n");
}

// What the card does not fill in is all ones.
static void write_metrics(size_t revision, size_t offset, uint32_t busy, uint32_t memory)
{
    uint8_t bytes[360];
    FILE *file = fopen(CARD "gpu_metrics", "we");

    memset(bytes, 0xFF, sizeof bytes);
    memcpy(bytes, (uint8_t[]){104, 1, 1, (uint8_t)revision}, 4);
    memcpy(bytes + offset, (uint32_t[]){busy, memory}, 8);
    assert_int_equal(fwrite(bytes, sizeof bytes, 1, file), 1);
    fclose(file);
}

static enum process_owner owns_pid_7(const void *unused, pid_t pid)
{
    (void)unused;
    return pid == 7 ? OWNER_JOB : OWNER_OTHER;
}

static void *open_place(size_t expected, size_t which)
{
    assert_int_equal(amd_driver.list(scratch_dir, places, LENGTH(places)), expected);
    return amd_driver.open(scratch_dir, &places[which], &(struct failure){""});
}

static struct gpu_sample read_after(void *device, int64_t ms, bool shares)
{
    struct gpu_reading reading = {.sample = gpu_sample_unknown()};

    amd_driver.read(device, &(struct gpu_user){owns_pid_7, .shares = shares}, ms, &reading);
    return reading.sample;
}

TEST(a_plain_card_gives_single_readings_without_the_drivers_own_memory)
{
    write_card();
    write_node(1, 128, 0x500);
    write_file(KFD "proc/9/vram_501", "0\n");
    write_metrics(3, 80, UINT32_MAX, UINT32_MAX);
    void *device = open_place(1, 0);
    assert_string_equal(places->model, "AMD GPU 1002:74A1");
    assert_string_equal(places->uuid, "GPU-000000001234abcd");
    assert_string_equal(places->address, "0000:05:00.0");
    read_after(device, 0, false);
    write_file(CARD "mem_info_vram_used", "1300\n");

    struct gpu_sample sample = read_after(device, 1000, false);
    assert_true(sample.busy == 1 && sample.exact_ms == 0);
    assert_true(sample.memory_used == cell_of(1000) && sample.power_mw == cell_of(140000));
    unlink(CARD "gpu_busy_percent");
    assert_true(isnan(read_after(device, 1000, false).busy));
    write_file(CARD "power/runtime_status", "suspended\n");
    assert_near(read_after(device, 1000, false).busy, 0, 0);
    amd_driver.close(device);
}

TEST(an_instincts_sums_give_true_averages_though_they_wrap_around)
{
    const size_t offsets[] = {[3] = 80, 56, 120, 68, 76, 76};

    write_card();
    for (size_t revision = 3; revision < LENGTH(offsets); revision++) {
        void *device = open_place(1, 0);
        write_metrics(revision, offsets[revision], UINT32_MAX - 999, 0);
        read_after(device, 0, false);
        write_metrics(revision, offsets[revision], 399000, 100000);
        struct gpu_sample sample = read_after(device, 10000, false);
        assert_near(sample.busy, 0.4, 1e-9);
        assert_int_equal(sample.exact_ms, 10000);
        assert_true(revision == 3 ? isnan(sample.efforts[EFFORT_BANDWIDTH])
                                  : sample.efforts[EFFORT_BANDWIDTH] == 0.1);
        amd_driver.close(device);
    }
}

TEST(sums_that_stand_still_or_start_anew_are_not_believed)
{
    write_card();
    write_metrics(3, 80, 500000, 0);
    void *device = open_place(1, 0);
    read_after(device, 0, false);
    struct gpu_sample still = read_after(device, 1000, false);
    write_metrics(3, 80, 10, 0);
    struct gpu_sample anew = read_after(device, 1000, false);
    assert_true(still.busy == 1 && still.exact_ms == 0 && anew.busy == 1 && anew.exact_ms == 0);
    amd_driver.close(device);
}

TEST(an_mi300a_has_no_vram_and_an_mi250_no_power_for_one_die)
{
    write_card();
    write_node(1, 128, 0x500);
    write_file(CARD "mem_info_vram_total", "0\n");
    write_file(CARD "uevent", "PCI_ID=1002:740C\n");
    write_file(KFD "proc/8/vram_501", "800\n");

    void *device = open_place(1, 0);
    struct gpu_sample sample = read_after(device, 1000, false);
    assert_true(sample.memory_used == cell_of(800) && sample.memory_total == cell_of(2000));
    assert_true(sample.busy == 1 && sample.power_mw == CELL_UNKNOWN);
    amd_driver.close(device);
}

TEST(a_node_that_the_callers_cgroup_denies_hides_no_other)
{
    write_card();
    write_file(KFD "topology/nodes/1/name", "");
    write_node(2, 129, 0x501);
    amd_driver.close(open_place(2, 0));
    assert_true(places[0].is_slice);
    assert_string_equal(places[0].address, "0000:05:00.1");
}

TEST(a_partition_or_a_share_has_the_jobs_memory_and_none_of_the_cards_figures)
{
    write_card();
    write_node(1, 128, 0x500);
    write_file(KFD "proc/7/vram_501", "70\n");
    write_file(KFD "proc/8/vram_501", "800\n");
    for (int is_divided = 0; is_divided < 2; is_divided++) {
        void *device = open_place(1 + (size_t)is_divided, 0);
        struct gpu_sample sample = read_after(device, 1000, !is_divided);
        assert_true(isnan(sample.busy) && sample.power_mw == CELL_UNKNOWN);
        assert_int_equal(sample.memory_used, cell_of(70));
        assert_int_equal(sample.memory_total, cell_of(is_divided ? 2000 : 4000));
        amd_driver.close(device);
        write_node(2, 129, 0x501);
        write_file(CARD "current_compute_partition", "DPX\n");
    }
    assert_true(places[1].is_slice);
    assert_string_equal(places[1].uuid, "GPU-000000001234abcd/1");
}

RUN_TESTS(CASE(a_plain_card_gives_single_readings_without_the_drivers_own_memory),
          CASE(an_instincts_sums_give_true_averages_though_they_wrap_around),
          CASE(sums_that_stand_still_or_start_anew_are_not_believed),
          CASE(an_mi300a_has_no_vram_and_an_mi250_no_power_for_one_die),
          CASE(a_node_that_the_callers_cgroup_denies_hides_no_other),
          CASE(a_partition_or_a_share_has_the_jobs_memory_and_none_of_the_cards_figures))
