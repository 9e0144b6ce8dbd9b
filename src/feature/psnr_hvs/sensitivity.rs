//! The eye's sensitivity to each frequency of an 8x8 block.

/// A symmetric table, up to its diagonal.
type Triangle = [&'static [f32]; 8];

const Y: Triangle = [
    &[1.6193873],
    &[2.2901595, 1.9432181],
    &[2.0850976, 2.0479307, 1.3432902],
    &[1.4836609, 1.687311, 1.0920564, 0.7728198],
    &[1.0022751, 1.2305667, 0.8757488, 0.60563636, 0.44899625],
    &[0.678297, 0.8689203, 0.67088294, 0.48309407, 0.35288927, 0.27032074],
    &[0.4662249, 0.6128099, 0.50173193, 0.38042945, 0.283007, 0.21501774, 0.16886954],
    &[
        0.32650915,
        0.4364058,
        0.37250426,
        0.29577404,
        0.22695135,
        0.17408067,
        0.13615394,
        0.109083846,
    ],
];

const CB: Triangle = [
    &[1.911131],
    &[2.460742, 1.585293],
    &[1.1828419, 1.2136325, 0.97871244],
    &[1.1498257, 1.3819003, 1.0262451, 0.8613175],
    &[1.0501708, 1.3310019, 1.0314515, 0.8018211, 0.67655545],
    &[0.89801884, 1.1742855, 0.96006036, 0.7514376, 0.6055032, 0.5146744],
    &[0.7472539, 0.99640435, 0.8498234, 0.6853985, 0.55002016, 0.45435348, 0.3892349],
    &[0.61510557, 0.8308904, 0.73122126, 0.60869473, 0.49580455, 0.4070503, 0.342354, 0.29553062],
];

const CR: Triangle = [
    &[2.03872],
    &[2.6250234, 1.6911286],
    &[1.2618095, 1.1718057, 0.94498193],
    &[1.1101979, 1.3342743, 0.9908764, 0.8316329],
    &[1.0139775, 1.28513, 0.9959034, 0.7741871, 0.65323853],
    &[0.86706936, 1.1338147, 0.92697275, 0.7255399, 0.584635, 0.49693665],
    &[0.72150046, 0.96206415, 0.820535, 0.66177684, 0.53106415, 0.43869457, 0.37582025],
    &[0.5939065, 0.8022545, 0.7060203, 0.58771664, 0.47871706, 0.39302167, 0.33055505, 0.2853454],
];

/// The root of a frequency's masking power over its sensitivity.
const MASKING_RATIO: f64 = 0.3885746225901003;

/// Symmetric tables, by vertical and horizontal frequency.
pub struct Sensitivity {
    /// How visible an error is.
    pub weight: [[f32; 8]; 8],
    /// How well energy hides errors. Zero for the block's mean.
    pub masking: [[f32; 8]; 8],
    /// The error that a unit of masking hides. Zero for the block's mean.
    pub hidden: [[f32; 8]; 8],
}

/// Those of Y, Cb and Cr.
pub static SENSITIVITY: [Sensitivity; 3] =
    [Sensitivity::new(Y), Sensitivity::new(CB), Sensitivity::new(CR)];

impl Sensitivity {
    const fn new(triangle: Triangle) -> Self {
        let zeros = [[0.0; 8]; 8];
        let mut tables = Self { weight: zeros, masking: zeros, hidden: zeros };
        let mut index = 0;
        while index < 64 {
            let (v, u) = (index / 8, index % 8);
            let weight = if u <= v { triangle[v][u] } else { triangle[u][v] };
            tables.weight[v][u] = weight;
            if index > 0 {
                let root = weight as f64 * MASKING_RATIO;
                tables.masking[v][u] = (root * root) as f32;
                tables.hidden[v][u] = 1.0 / tables.masking[v][u];
            }
            index += 1;
        }
        tables
    }
}
