/** Zone names by their hours from UTC. One that several zones share stands for the most populous. */
const NAMES: [number, string][] = [
  [-10, 'hst'],
  [-9, 'akst hdt'],
  [-8, 'pst akdt pt'],
  [-7, 'mst pdt mt'],
  [-6, 'cst mdt ct'],
  [-5, 'est cdt et cot pet'],
  [-4, 'edt ast at clt vet bot'],
  [-3.5, 'nst'],
  [-3, 'adt art brt clst uyt'],
  [-2.5, 'ndt'],
  [-2, 'brst'],
  [0, 'z ut utc gmt wet'],
  [1, 'cet met mez bst west wedt wat'],
  [2, 'cest cedt mest mesz eet sast cat'],
  [3, 'eest eedt msk eat idt trt'],
  [3.5, 'irst'],
  [4, 'msd gst'],
  [5, 'pkt'],
  [5.5, 'ist'],
  [5.75, 'npt'],
  [7, 'ict wib'],
  [8, 'awst hkt sgt myt pht wita'],
  [9, 'jst kst wit'],
  [9.5, 'acst'],
  [10, 'aest'],
  [10.5, 'acdt'],
  [11, 'aedt'],
  [12, 'nzst'],
  [13, 'nzdt'],
]

const minutesByName = new Map(
  NAMES.flatMap(([hours, names]) => names.split(' ').map((name) => [name, hours * 60])),
)
const OFFSET = /(?<![a-z]{4})([+-])\s?(\d\d?)(?::?(\d\d))?(?!\d)/

/** The minutes east of UTC that a lower-case text names. A number outranks a name, as in `gmt+2`. */
export function offsetIn(text: string): number | undefined {
  const [, sign, hours, minutes = 0] = OFFSET.exec(text) ?? []
  if (sign) return (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -1 : 1)
  const name = text.match(/[a-z]+/g)?.find((word) => minutesByName.has(word))
  return name ? minutesByName.get(name) : undefined
}
